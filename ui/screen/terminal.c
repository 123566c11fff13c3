#include "ui/screen/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "ui/screen/terminal_guard.h"

/* Bracketed paste: the terminal marks pasted text, so that it cannot be taken for keys. */
#define PASTE_MODE_ON "\033[?2004h"
#define PASTE_MODE_OFF "\033[?2004l"
#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"

enum { ESCAPE = 27, ESCAPE_DELAY_MS = 25, DELETE = 127 };
enum { BYTE_PATIENCE_MS = 500, PASTE_PATIENCE_MS = 10000, MAX_PASTE_BYTES = 1 << 20 };

/* Curses is one per process, and so is this. */
static struct {
    SCREEN *screen;
    FILE *output;
    bool unicode, coloured, rich;
    struct strbuf pasted;
    struct VEC_OF(MEVENT) mouse_events; /* still to be read, the oldest last */
} terminal;

/* Text keeps the terminal's own background, in middle tones that read on light and dark ones. */
static const struct look {
    short text_256, back_256, text_8, back_8;
    attr_t monochrome;
} looks[STYLE_COUNT] = {
    [STYLE_PLAIN] = {-1, -1, -1, -1, A_NORMAL},
    [STYLE_DIM] = {244, -1, -1, -1, A_NORMAL},
    [STYLE_ACCENT] = {32, -1, COLOR_CYAN, -1, A_NORMAL},
    [STYLE_GOOD] = {35, -1, COLOR_GREEN, -1, A_NORMAL},
    [STYLE_WARNING] = {172, -1, COLOR_YELLOW, -1, A_BOLD},
    [STYLE_BAD] = {167, -1, COLOR_RED, -1, A_BOLD},
    [STYLE_BASELINE] = {134, -1, COLOR_MAGENTA, -1, A_NORMAL},
    [STYLE_BAND] = {16, 109, COLOR_BLACK, COLOR_CYAN, A_REVERSE},
    [STYLE_CURSOR] = {231, 25, COLOR_WHITE, COLOR_BLUE, A_REVERSE | A_BOLD},
    [STYLE_HEAT] = {231, 54},
    {231, 61},
    {231, 30},
    {16, 72},
    {16, 149},
    {16, 221},
};

static void choose_looks(void) {
    const char *no_color = getenv("NO_COLOR");
    terminal.coloured = !(no_color && *no_color) && has_colors() && start_color() == OK &&
                        use_default_colors() == OK;
    bool rich = terminal.rich = terminal.coloured && COLORS == 256;
    for (int style = 1; terminal.coloured && style < STYLE_COUNT; style++) {
        const struct look *look = &looks[style];
        init_pair((short)style, (short)(rich ? look->text_256 : look->text_8),
                  (short)(rich ? look->back_256 : look->back_8));
    }
}

/* NULL if the terminal lacks it. */
static const char *capability(const char *name) {
    const char *text = tigetstr(name);
    return text == (char *)-1 ? NULL : text;
}

static void send_sequence(const char *sequence) {
    fputs(sequence, terminal.output);
    fflush(terminal.output);
}

static void note_reset_sequences(void) {
    static const char *const names[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    SCOPED(strbuf) text = {0};
    strbuf_add(&text, PASTE_MODE_OFF);
    strbuf_add(&text, has_mouse() ? "\033[?1006;1000l" : "");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *sequence = capability(names[i]);
        if (sequence && !strstr(sequence, "$<"))
            strbuf_add(&text, sequence);
    }
    terminal_guard_set_reset(strbuf_text(&text));
}

/* Multiplexers and ssh often send these although TERM promises others. */
static void add_common_keys(void) {
    static const struct {
        const char *sequence;
        int code;
    } keys[] = {{"\033[1~", KEY_HOME},  {"\033[H", KEY_HOME},  {"\033OH", KEY_HOME},
                {"\033[4~", KEY_END},   {"\033[F", KEY_END},   {"\033OF", KEY_END},
                {"\033[A", KEY_UP},     {"\033[B", KEY_DOWN},  {"\033[C", KEY_RIGHT},
                {"\033[D", KEY_LEFT},   {"\033[Z", KEY_BTAB},  {"\033[3~", KEY_DC},
                {"\033[5~", KEY_PPAGE}, {"\033[6~", KEY_NPAGE}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (key_defined(keys[i].sequence) == 0)
            define_key(keys[i].sequence, keys[i].code);
}

bool terminal_open(struct error *error) {
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(error, "the workstation needs a terminal; without one use kernrank run");
    setlocale(LC_CTYPE, ""); /* this category alone, so that numbers keep their one spelling */
    terminal.unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    int screen_fd = terminal_guard_start(error);
    if (screen_fd < 0)
        return false;
    terminal.output = fdopen(fcntl(screen_fd, F_DUPFD_CLOEXEC, 3), "w");
    terminal.screen = terminal.output ? newterm(NULL, terminal.output, stdin) : NULL;
    if (!terminal.screen || !capability("cup")) {
        const char *name = getenv("TERM");
        terminal_close();
        return error_set(error, "cannot draw on TERM=%s; try TERM=xterm, or kernrank run",
                         name ? name : "");
    }
    raw();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    typeahead(-1);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    add_common_keys();
    mouseinterval(0);
    mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    choose_looks();
    note_reset_sequences();
    send_sequence(PASTE_MODE_ON);
    return true;
}

void terminal_close(void) {
    if (terminal.screen) {
        if (capability("cup"))
            send_sequence(PASTE_MODE_OFF);
        endwin();
        delscreen(terminal.screen);
    }
    if (terminal.output)
        fclose(terminal.output);
    strbuf_free(&terminal.pasted);
    VEC_FREE(&terminal.mouse_events);
    terminal_guard_stop();
}

void terminal_begin_frame(struct canvas *canvas) {
    struct winsize size;
    if (ioctl(fileno(terminal.output), TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col &&
        is_term_resized(size.ws_row, size.ws_col)) {
        resize_term(size.ws_row, size.ws_col);
        terminal_invalidate();
    }
    canvas->has_heat = terminal.rich;
    canvas_reset(canvas, COLS, LINES);
}

/* Returns the columns that the cell took. */
static int show_cell(const struct canvas *canvas, int x, int y) {
    const struct cell *cell = canvas_cell(canvas, x, y), *next = canvas_cell(canvas, x + 1, y);
    wchar_t text[2] = {terminal.unicode ? (wchar_t)cell->code : canvas_ascii(cell->code)};
    bool wide = text[0] > DELETE && wcwidth(text[0]) > 1;
    if (!text[0] || (wide && (!next || next->code))) { /* half of it was drawn over */
        text[0] = ' ';
        wide = false;
    }
    int look = cell->style % STYLE_BOLD;
    attr_t attributes = (terminal.coloured ? A_NORMAL : looks[look].monochrome) |
                        (cell->style & STYLE_BOLD ? A_BOLD : 0) |
                        (cell->style & STYLE_UNDERLINE ? A_UNDERLINE : 0);
    cchar_t shown;
    setcchar(&shown, text, attributes, (short)(terminal.coloured ? look : 0), NULL);
    mvadd_wch(y, x, &shown);
    return wide ? 2 : 1;
}

void terminal_show(const struct canvas *canvas) {
    for (int y = 0; y < canvas->height; y++)
        for (int x = 0; x < canvas->width;)
            x += show_cell(canvas, x, y);
    bool caret = canvas_cell(canvas, canvas->caret_x, canvas->caret_y) != NULL;
    if (caret)
        move(canvas->caret_y, canvas->caret_x);
    curs_set(caret);
    refresh();
}

void terminal_invalidate(void) {
    clearok(curscr, TRUE);
}

void terminal_suspend(void) {
    send_sequence(PASTE_MODE_OFF);
    endwin();
    terminal_guard_pause();
    send_sequence(PASTE_MODE_ON);
    refresh();
}

/* Curses reports events that arrive together as one key, and hands them out newest first. */
static void collect_mouse_events(void) {
    for (MEVENT event; getmouse(&event) == OK;)
        VEC_PUSH(&terminal.mouse_events, event);
}

static void name_mouse_event(struct key *key) {
    MEVENT event = terminal.mouse_events.items[--terminal.mouse_events.count];
    key->x = event.x;
    key->y = event.y;
    TEXT_COPY(key->name, event.bstate & BUTTON1_PRESSED   ? "Click"
                         : event.bstate & BUTTON4_PRESSED ? "WheelUp"
                         : event.bstate & BUTTON5_PRESSED ? "WheelDown"
                                                          : "");
}

static void name_function_key(wint_t code, struct key *key) {
    static const struct {
        wint_t code;
        const char *name;
    } names[] = {{KEY_UP, "Up"},       {KEY_DOWN, "Down"},      {KEY_LEFT, "Left"},
                 {KEY_RIGHT, "Right"}, {KEY_PPAGE, "PgUp"},     {KEY_NPAGE, "PgDn"},
                 {KEY_HOME, "Home"},   {KEY_END, "End"},        {KEY_DC, "Delete"},
                 {KEY_ENTER, "Enter"}, {KEY_BTAB, "Shift-Tab"}, {KEY_BACKSPACE, "Backspace"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].code == code)
            TEXT_COPY(key->name, names[i].name);
    if (code >= KEY_F(1) && code <= KEY_F(12))
        TEXT_FORMAT(key->name, "F%u", code - KEY_F0);
    if (code == KEY_MOUSE)
        collect_mouse_events();
}

/* Waits for the end mark, so that no frame can split a paste and leave its rest to be
 * read as keys. It gives up only after a long silence. */
static const char *read_paste(void) {
    struct strbuf *text = &terminal.pasted;
    size_t matched = 0;
    strbuf_clear(text);
    keypad(stdscr, FALSE);
    timeout(BYTE_PATIENCE_MS);
    for (int silent_ms = 0; PASTE_END[matched] && silent_ms < PASTE_PATIENCE_MS;) {
        int byte = getch();
        silent_ms = byte == ERR ? silent_ms + BYTE_PATIENCE_MS : 0;
        if (byte == ERR)
            continue;
        matched = byte == PASTE_END[matched] ? matched + 1 : byte == ESCAPE;
        if (text->length < MAX_PASTE_BYTES)
            strbuf_add_char(text, (char)(byte ? byte : '?'));
    }
    keypad(stdscr, TRUE);
    if (matched)
        text->data[text->length - matched] = '\0';
    return strbuf_text(text);
}

/* A sequence that the terminal's description lacks must not be taken for typed keys. One that has
 * got as far as a digit is no key press, so its rest is worth waiting for. */
static void name_escape(struct key *key) {
    int next = getch();
    if (next != '[') {
        if (next != ERR)
            ungetch(next);
        TEXT_COPY(key->name, "Esc");
        return;
    }
    SCOPED(strbuf) sequence = {0};
    strbuf_add(&sequence, "\033[");
    do {
        next = getch();
        strbuf_add_char(&sequence, (char)next);
        timeout(BYTE_PATIENCE_MS);
    } while (next >= ' ' && next < '@');
    if (strcmp(sequence.data, PASTE_START) == 0) {
        TEXT_COPY(key->name, "Paste");
        key->pasted = read_paste();
    }
    nodelay(stdscr, TRUE);
}

static void name_character(wint_t code, struct key *key) {
    if (code == ESCAPE)
        name_escape(key);
    else if (code == '\r' || code == '\n')
        TEXT_COPY(key->name, "Enter");
    else if (code == '\t')
        TEXT_COPY(key->name, "Tab");
    else if (code == '\b' || code == DELETE)
        TEXT_COPY(key->name, "Backspace");
    else if (code < ' ')
        TEXT_FORMAT(key->name, "Ctrl-%c", (char)('@' + code));
    else if (code < DELETE || (terminal.unicode && wcwidth((wchar_t)code) > 0))
        TEXT_FORMAT(key->text, "%lc", code);
    if (key->text[0])
        TEXT_COPY(key->name, code == ' ' ? "Space" : key->text);
}

bool terminal_read_key(struct key *key) {
    do {
        *key = (struct key){0};
        if (terminal.mouse_events.count) {
            name_mouse_event(key);
            continue;
        }
        wint_t code;
        int kind = get_wch(&code);
        if (kind == ERR)
            return false;
        if (kind == KEY_CODE_YES)
            name_function_key(code, key);
        else
            name_character(code, key);
    } while (!key->name[0]);
    return true;
}

const char *terminal_library_version(void) {
    return curses_version();
}
