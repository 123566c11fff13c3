#include "engine/message.h"

#include <unistd.h>

#include "base/socket.h"
#include "results/record_json.h"

/* Each code_ function below appends its value when sending and fills it in when receiving, so the
 * two directions cannot disagree. */
struct coder {
    struct strbuf bytes;
    bool receives;
    size_t at;
    bool is_damaged;
};

#define CODE(coder, value) code_bytes(coder, &(value), sizeof(value))
#define CODE_LIST(coder, list, code_item)                                  \
    do {                                                                   \
        CODE(coder, (list)->count);                                        \
        if ((coder)->receives && ((list)->capacity = (list)->count))       \
            (list)->items = xcalloc((list)->count, sizeof *(list)->items); \
        for (size_t i = 0; i < (list)->count; i++)                         \
            code_item(coder, &(list)->items[i]);                           \
    } while (0)

static void code_bytes(struct coder *coder, void *data, size_t size) {
    if (!coder->receives) {
        strbuf_add_bytes(&coder->bytes, data, size);
    } else if (size <= coder->bytes.length - coder->at) {
        memcpy(data, coder->bytes.data + coder->at, size);
        coder->at += size;
    } else {
        coder->is_damaged = true;
    }
}

static void code_text(struct coder *coder, char **text) {
    size_t size = *text ? strlen(*text) + 1 : 0;
    CODE(coder, size);
    if (size && coder->receives)
        *text = xcalloc(size, 1);
    if (size)
        code_bytes(coder, *text, size - 1);
}

static void code_record(struct coder *coder, struct record *record) {
    struct strbuf line = {0};
    struct error ignored;
    if (!coder->receives)
        record_format(record, &line);
    code_text(coder, &line.data);
    if (coder->receives)
        coder->is_damaged |=
            !line.data || !record_parse(line.data, strlen(line.data), record, &ignored);
    free(line.data);
}

static void code_row(struct coder *coder, struct row *row) {
    struct record record = {RECORD_ROW, .row = *row};
    bool exists = row->candidate != NULL;
    CODE(coder, exists);
    if (exists)
        code_record(coder, &record);
    *row = record.row;
}

static void code_problem(struct coder *coder, struct problem *problem) {
    struct record record = {RECORD_PROBLEM, .problem = problem};
    code_record(coder, &record);
    if (coder->receives && !coder->is_damaged) {
        *problem = *record.problem;
        record_free(&record);
    }
}

static void code_earlier(struct coder *coder, struct earlier *earlier) {
    struct record summary = {RECORD_SUMMARY, .summary = earlier->summary};
    CODE(coder, earlier->conditions);
    CODE_LIST(coder, &earlier->rows, code_row);
    code_record(coder, &summary);
    earlier->summary = summary.summary;
}

/* Its fields have other addresses in the other process. */
static void code_capacity(struct coder *coder, const struct problem *problem,
                          struct capacity *capacity) {
    struct strbuf text = {0};
    struct error ignored;
    capacity_format(capacity, &text);
    code_text(coder, &text.data);
    if (coder->receives && text.data && !coder->is_damaged)
        coder->is_damaged = !capacity_parse(text.data, problem, capacity, &ignored);
    free(text.data);
}

static void code_task(struct coder *coder, struct task *task) {
    bool amends = task->earlier != NULL;
    code_problem(coder, &task->problem);
    CODE(coder, task->budget_s);
    CODE_LIST(coder, &task->candidates, code_text);
    CODE(coder, task->only);
    CODE(coder, task->typed);
    CODE(coder, task->only_counts);
    CODE(coder, task->counting_crash);
    CODE_LIST(coder, &task->seeds, code_text);
    CODE_LIST(coder, &task->crashed, code_row);
    CODE(coder, task->depth);
    CODE(coder, task->compiles);
    CODE_LIST(coder, &task->parts, code_problem);
    code_capacity(coder, &task->problem, &task->capacity);
    CODE(coder, amends);
    if (amends && coder->receives)
        task->earlier = xcalloc(1, sizeof *task->earlier);
    if (amends)
        code_earlier(coder, task->earlier);
}

static void code_job(struct coder *coder, struct job *job) {
    CODE(coder, job->settings);
    CODE_LIST(coder, &job->kernel_paths, code_text);
    code_text(coder, &job->load_folder);
    code_text(coder, &job->dump_folder);
    code_text(coder, &job->debug_folder);
    CODE(coder, job->candidate_limit);
}

/* Two of these frame each timed call, so only what names the row travels, and not as JSON. */
static void code_suspect(struct coder *coder, struct suspect *suspect) {
    struct row *row = &suspect->row;
    code_text(coder, &row->candidate);
    if (coder->receives && row->candidate) {
        SCOPED_PTR char *name = row->candidate;
        *row = row_new(name);
    }
    code_text(coder, &row->kernel_path);
    code_text(coder, &row->kernel_digest);
    CODE(coder, row->baseline);
    CODE(coder, suspect->is_running);
    CODE(coder, suspect->limit_s);
    CODE(coder, suspect->is_counting);
}

static void code_message(struct coder *coder, struct message *message) {
    CODE(coder, message->kind);
    switch (message->kind) {
    case MESSAGE_JOB:
        code_job(coder, &message->job);
        break;
    case MESSAGE_TASK:
        code_task(coder, &message->task);
        break;
    case MESSAGE_RECORD:
    case MESSAGE_PREVIEW:
    case MESSAGE_RANKED:
        code_record(coder, &message->record);
        break;
    case MESSAGE_SUSPECT:
        code_suspect(coder, &message->suspect);
        break;
    case MESSAGE_PROGRESS:
        CODE(coder, message->progress);
        break;
    default: /* the others are plain data */
        CODE(coder, *message);
    }
}

bool message_send(int socket, const struct message *message) {
    struct message borrowed = *message;
    struct coder coder = {0};
    code_message(&coder, &borrowed);
    bool ok = socket_send(socket, coder.bytes.data, coder.bytes.length);
    strbuf_free(&coder.bytes);
    return ok;
}

bool message_receive(int socket, struct message *message) {
    struct coder coder = {.receives = true};
    memset(message, 0, sizeof *message);
    bool ok = socket_receive(socket, &coder.bytes);
    if (ok)
        code_message(&coder, message);
    strbuf_free(&coder.bytes);
    return ok && !coder.is_damaged;
}

void reporter_send(const struct reporter *reporter, const struct message *message) {
    if (!message_send(reporter->socket, message))
        _exit(EXIT_FAILURE);
}

void reporter_emit(const struct reporter *reporter, struct record record) {
    reporter_send(reporter, &(struct message){MESSAGE_RECORD, .record = record});
}

void reporter_fail(const struct reporter *reporter, enum job_failure failure,
                   const struct error *error) {
    reporter->flags->abandoned = true;
    reporter_send(reporter, &(struct message){MESSAGE_FAILED, .failure = failure, .error = *error});
}

void reporter_fault(const struct reporter *reporter, const struct error *error) {
    reporter_send(reporter, &(struct message){MESSAGE_FAULT, .error = *error});
    _exit(EXIT_FAILURE);
}
