// Softmax and the norms, with each row held in registers between its summary and its results, so
// that it is read once. row_parts.cuh defines the words piece and edge, and row_summary.cuh the
// word summary.
//
// A row belongs to a team of LANES threads, from one thread to a block, or to a cluster of blocks.
// One that is too long for that, or one of very few, is split among any number of blocks and read
// twice: a first launch leaves the splits' summaries in the workspace.
//
// A thread keeps its columns from one row to the next. It loads their weights once, and adds up
// their gradients in its registers.
//
//kr op softmax norm
//kr varies rows, columns
//
// The hardware's widest load, the least that it fetches from L2, and its registers.
//kr let MAX_LOAD_BYTES = 16
//kr let SECTOR_BYTES = 32
//kr let SM_REGISTERS = 65536
//kr let MAX_REGISTERS = 255
//
// Tensors that have the shape of src, vectors with a value for each column, and their gradients.
//kr let INPUTS = 1 + KR_BACKWARD + KR_RESIDUAL
//kr let VECTORS = KR_OP == KR_OP_NORM ? 1 + (KR_LAYER && !KR_BACKWARD) : 0
//kr let GRADIENTS = KR_OP == KR_OP_NORM && KR_BACKWARD ? 1 + KR_LAYER : 0
//kr let BYTES = KR_ELEMENTS * KR_SRC_BYTES * INPUTS
//
// Elements in a piece. More than EVEN_VEC leaves edges, which only a row of several pieces repays.
//kr tune VEC = 1, 2, 4, 8
//kr let EVEN_VEC = gcd(KR_COLUMNS | varies(columns), MAX_LOAD_BYTES / KR_SRC_BYTES)
//kr let MIN_EDGED_PIECES = 4
//kr let PIECE_BYTES = VEC * KR_SRC_BYTES
//kr require PIECE_BYTES <= MAX_LOAD_BYTES && \
//kr     (VEC == EVEN_VEC || (VEC > EVEN_VEC && KR_COLUMNS >= MIN_EDGED_PIECES * VEC))
//kr let SHIFTS = VEC > EVEN_VEC && KR_ROWS > 1
//kr let PIECES = KR_COLUMNS / VEC
//kr let ROW_EDGES = varies(columns) ? 2 * (VEC - 1) : KR_COLUMNS % VEC + SHIFTS * VEC
//
// A team reads at least a sector at a time, unless it gets through a row in a few loads anyway.
//kr tune BLOCK = 128, 256, 512, 1024
//kr tune LANES = 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024
//kr let MAX_NARROW_LOADS = 8
//kr require LANES <= BLOCK && LANES <= next_pow2(PIECES)
//kr require LANES * PIECE_BYTES >= SECTOR_BYTES || LANES * MAX_NARROW_LOADS >= PIECES
//kr let TEAMS = BLOCK / LANES
//
// The blocks of a cluster that share a row. Or, if not 0, the most pieces that a thread takes of a
// row that is read twice.
//kr tune CLUSTER = 1, 2, 4, 8
//kr tune TWICE = 0, 1, 2, 4, 8
//kr require CLUSTER == 1 || (KR_ARCH >= 90 && !TWICE && PIECES > LANES * CLUSTER / 2)
//kr let SPLITS = TWICE ? ceil_div(PIECES, LANES * TWICE) : CLUSTER
//kr require SPLITS > 1 ? TEAMS == 1 : !TWICE
//kr let ROW_THREADS = SPLITS * LANES
//kr let UNROLL = ceil_div(PIECES, ROW_THREADS)
//kr let EDGES = ceil_div(ROW_EDGES, ROW_THREADS)
//kr let MAX_UNROLL = 16
//kr let MAX_EDGES = 4
//kr require UNROLL <= MAX_UNROLL && EDGES <= MAX_EDGES "a thread cannot hold its share of the row"
//
// Rows that a team has in flight.
//kr tune DEPTH = 1, 2, 4
//kr let MAX_DEEP_LOADS = 16
//kr require DEPTH == 1 || (DEPTH * UNROLL * INPUTS <= MAX_DEEP_LOADS && DEPTH * TEAMS <= KR_ROWS)
//
// An estimate of a thread's registers, from which the launch bounds follow.
//kr let PIECE_WORDS = UNROLL * ceil_div(PIECE_BYTES, 4) + EDGES
//kr let VECTOR_WORDS = UNROLL * ceil_div(VEC * KR_WEIGHT_BYTES, 4) + EDGES
//kr let OTHER_REGISTERS = 22 + 6 * INPUTS + 4 * EDGES + 8 * GRADIENTS
//kr let REGISTERS = round_up(DEPTH * INPUTS * PIECE_WORDS + VECTORS * VECTOR_WORDS + \
//kr     GRADIENTS * (UNROLL * VEC + EDGES) + OTHER_REGISTERS, 8)
//kr require REGISTERS <= min(MAX_REGISTERS, SM_REGISTERS / BLOCK) \
//kr     "a thread cannot hold its share of the row"
//kr let SM_BLOCKS = min(KR_THREADS_PER_SM / BLOCK, SM_REGISTERS / (REGISTERS * BLOCK))
// Clusters leave some multiprocessors of each processing cluster unused.
//kr let RESIDENT = KR_SMS * SM_BLOCKS * (CLUSTER > 2 ? 7 : 8) / 8
//
// A group is the blocks that work on the same rows. Unless WAVES is 0, the groups loop over the
// rows, and the grid is at most that many times what the device holds at once. The gradients always
// want a loop, since each group leaves its sums of them in the workspace.
//kr tune WAVES = 0, 1, 2, 4
//kr let SUMMARY_BYTES = 24
//kr let SUMMARIES_BYTES = TWICE ? round_up(KR_ROWS * SPLITS * SUMMARY_BYTES, 16) : 0
//kr let PITCH = round_up(KR_COLUMNS, 4)
//kr let GROUP_BYTES = GRADIENTS * PITCH * 4
//kr let BATCHES = ceil_div(KR_ROWS, TEAMS)
//kr let WANTED = min(max(1, WAVES * RESIDENT / SPLITS), \
//kr     GRADIENTS ? (KR_WORKSPACE_BYTES - SUMMARIES_BYTES) / GROUP_BYTES : BATCHES)
//kr require WAVES ? WANTED < BATCHES / DEPTH || (GRADIENTS && WAVES == 1) : !GRADIENTS
// A team's rows must all start at the same place within a piece.
//kr let GROUP_MULTIPLE = SHIFTS && (WAVES ? WANTED < BATCHES : DEPTH > 1) ? \
//kr     ceil_div(VEC / EVEN_VEC, TEAMS) : 1
//kr let MOST_GROUPS = WANTED / GROUP_MULTIPLE * GROUP_MULTIPLE
//kr require !WAVES || MOST_GROUPS > 0 "the workspace is too small for the gradients"
//kr let GROUPS = WAVES ? min(ceil_div(sizes.rows, TEAMS), MOST_GROUPS) : \
//kr     round_up(ceil_div(sizes.rows, TEAMS * DEPTH), GROUP_MULTIPLE)
//kr workspace SUMMARIES_BYTES + GROUPS * GROUP_BYTES
//
// How loads use the caches; see stream_ptx.cuh.
//kr tune HINT = 0, 1, 2
//
// Each block merges its row's summaries itself, unless there are many.
//kr let MERGES_APART = SPLITS > BLOCK
// Threads that share a column's gradient in the last launch; see gradients.cuh.
//kr let READERS = min(32, next_pow2(ceil_div(GROUPS, 8)))
//kr launch held_summaries grid(sizes.rows * SPLITS) block(BLOCK) if(TWICE)
//kr launch held_merge grid(sizes.rows) block(BLOCK) overlap(1) if(MERGES_APART)
//kr launch held grid(sizes.groups * SPLITS) block(BLOCK) cluster(CLUSTER) overlap(TWICE) \
//kr     shared(GRADIENTS && TEAMS > 1 ? TEAMS * PITCH * 4 : 0)
//kr launch held_gradients grid(ceil_div(sizes.columns * READERS, 256), max(1, GRADIENTS)) \
//kr     block(256) overlap(1) if(GRADIENTS)
//
// The preferences only decide where the search begins. Each _LOSS and _GAIN is in thousandths of
// the call's time, and is a rough guess at the effect that its comment names.
//
// Each halving of a piece doubles the load instructions, and edges are loaded one by one.
//kr let NARROW_LOAD_LOSS = 100
//kr let ALL_EDGES_LOSS = 300
//kr prefer -NARROW_LOAD_LOSS * log2(MAX_LOAD_BYTES / PIECE_BYTES)
//kr prefer -ALL_EDGES_LOSS * EDGES / (UNROLL + EDGES)
// A team should read a cache line at a time, or its whole row. The loss is for each halving.
//kr let COALESCED_BYTES = 128
//kr let SCATTERED_LOSS = 40
//kr prefer -SCATTERED_LOSS * \
//kr     log2(max(1, min(COALESCED_BYTES, KR_COLUMNS * KR_SRC_BYTES) / (LANES * PIECE_BYTES)))
// The share of the threads' loads that have a piece to fetch.
//kr let BUSY_LANES_GAIN = 200
//kr prefer BUSY_LANES_GAIN * PIECES / (UNROLL * ROW_THREADS)
// The memory's latency is hidden once each multiprocessor has about this many bytes in flight.
//kr let SATURATING_BYTES = 64000
//kr let SATURATED_GAIN = 400
//kr let BLOCKS = GROUPS * SPLITS
//kr let IN_FLIGHT = min(BLOCKS, RESIDENT) * BLOCK * DEPTH * UNROLL * PIECE_BYTES * INPUTS
//kr prefer min(SATURATED_GAIN, SATURATED_GAIN * IN_FLIGHT / min(BYTES, KR_SMS * SATURATING_BYTES))
// Nine in ten multiprocessors should have a block, as long as each block has enough to read.
//kr let MIN_BLOCK_BYTES = 16384
//kr let ENOUGH_BLOCKS = min(KR_SMS * 9 / 10 + 1, ceil_div(BYTES, MIN_BLOCK_BYTES))
//kr let BUSY_SMS_GAIN = 400
//kr prefer min(BUSY_SMS_GAIN, BUSY_SMS_GAIN * BLOCKS / ENOUGH_BLOCKS)
// Merging takes shuffles for each halving of a team, and beyond a warp a barrier. The loss is
// shared among a thread's loads of that row.
//kr let SHUFFLE_LOSS = 6
//kr let BARRIER_LOSS = 16
//kr prefer -(SHUFFLE_LOSS * log2(LANES) + BARRIER_LOSS * (LANES > 32)) / UNROLL
// A cluster waits for its slowest block, and a second read costs another launch or more.
//kr let CLUSTER_LOSS = 12
//kr let SECOND_READ_LOSS = 250
//kr prefer -CLUSTER_LOSS * log2(CLUSTER) - SECOND_READ_LOSS * (TWICE > 0)
// A multiprocessor that holds only one row loads nothing while it works on that row.
//kr let LONE_ROW_LOSS = 80
//kr prefer -LONE_ROW_LOSS * (BATCHES * SPLITS > RESIDENT) / (SM_BLOCKS * DEPTH)
// The groups' sums of the gradients are written and read again, mostly in L2.
//kr let ALL_SUMS_LOSS = 1000
//kr prefer -ALL_SUMS_LOSS * GROUPS * GROUP_BYTES / (BYTES + GROUPS * GROUP_BYTES)
// Ties go to a middling block, to one row at a time and to no loop.
//kr let USUAL_BLOCK = 256
//kr let UNUSUAL_LOSS = 4
//kr prefer -UNUSUAL_LOSS * (abs(log2(BLOCK) - log2(USUAL_BLOCK)) + log2(DEPTH) + WAVES)
// Loads through L1 are nearly always the fastest here.
//kr let OTHER_HINT_LOSS = 60
//kr prefer -OTHER_HINT_LOSS * (HINT != 0)
//
//kr describe teams of {LANES}, {UNROLL} x {PIECE_BYTES} bytes a thread
//kr describe if(DEPTH > 1) of each of {DEPTH} rows
//kr describe if(CLUSTER > 1) in each block of a cluster of {CLUSTER}
//kr describe if(TWICE) in each of {SPLITS} blocks, read twice

#include "operations/shared/kernels/row_parts.cuh"
#include "operations/shared/kernels/row_summary.cuh"
#if CLUSTER > 1
#include "operations/shared/kernels/row_exchange.cuh"
#endif
#if GRADIENTS
#include "operations/norm/kernels/gradients.cuh"
#endif

static_assert(sizeof(Summary) <= SUMMARY_BYTES, "");

/* A thread's columns, which are the same in all its rows, and their weights. */
struct Columns {
    Parts<Place> places;
    Parts<Weights> weights;

    __device__ __forceinline__ Columns(const Operands &operands, long long row, unsigned split)
        : places(places_of(row * operands.sizes.columns,
                           (Column)split * LANES + threadIdx.x % LANES, operands.sizes.columns)) {
    }

    __device__ __forceinline__ void load_their_weights(const Operands &operands) {
        FOR_EACH_PART(weights[part] = load_weights<part.count, !SHIFTS>(
                          operands, places[part].column, places[part].present));
    }

    __device__ __forceinline__ void load(const Operands &operands, long long row,
                                         Parts<Piece> &pieces) {
        long long start = row * operands.sizes.columns;
        bool exists = row < operands.sizes.rows;
        FOR_EACH_PART(pieces[part] = load_piece<part.count, HINT>(
                          operands, start + places[part].column, exists && places[part].present));
    }

    __device__ __forceinline__ Summary summarise(Parts<Piece> &pieces) {
        Sums sums = {};
        Center center = empty_center();
        FOR_EACH_PART(center = merge(center, center_of(pieces[part], places[part].present)));
        FOR_EACH_PART({
            if (has_center)
                keep_packed(pieces[part]);
            if (KR_BACKWARD)
                keep_packed(weights[part]);
            sums = merge(sums, sums_of(pieces[part], weights[part], center, places[part].present));
        });
        return {sums, center};
    }

    __device__ __forceinline__ void write(const Operands &operands, long long row,
                                          Parts<Piece> &pieces, Summary summary,
                                          Parts<Gradients> &gradients) {
        long long start = row * operands.sizes.columns;
        Row factors = row_of(summary.sums, summary.center, operands.sizes.columns);
        FOR_EACH_PART({
            keep_packed(pieces[part]);
            keep_packed(weights[part]);
            write_piece(operands, start + places[part].column, pieces[part], weights[part], factors,
                        places[part].present, gradients[part]);
        });
    }
};

#if TWICE
/* The workspace starts with a summary for each split of each row. */
extern "C" __global__ void __launch_bounds__(BLOCK, SM_BLOCKS) held_summaries(PARAMETERS) {
    kr_allow_next_launch();
    Columns columns(OPERANDS, blockIdx.x / SPLITS, blockIdx.x % SPLITS);
    Parts<Piece> pieces;
    columns.load(OPERANDS, blockIdx.x / SPLITS, pieces);
    if constexpr (KR_BACKWARD)
        columns.load_their_weights(OPERANDS);
    else
        columns.weights = {};
    FOR_EACH_PART(add_residual(pieces[part]));
    Summary summary[] = {columns.summarise(pieces)};
    merge_teams<BLOCK, BLOCK>(summary);
    if (threadIdx.x == 0)
        ((Summary *)workspace)[blockIdx.x] = summary[0];
}

KR_DEVICE Summary merge_splits(const Summary *splits, unsigned turn) {
    constexpr int lanes = SPLITS <= 32 ? 32 : BLOCK;
    unsigned split = threadIdx.x % lanes;
    Summary summary = split < SPLITS ? splits[split] : empty_summary();
    while (SPLITS > lanes && (split += lanes) < SPLITS)
        summary = merge(summary, splits[split]);
    return merge_for_all<lanes, BLOCK>(summary, turn);
}
#endif

#if MERGES_APART
/* Leaves each row's summary in the place of its first split's. */
extern "C" __global__ void __launch_bounds__(BLOCK, 1) held_merge(PARAMETERS) {
    Summary *splits = (Summary *)workspace + (long long)blockIdx.x * SPLITS;
    kr_allow_next_launch();
    kr_wait_for_previous_launch();
    Summary summary = merge_splits(splits, 0);
    if (threadIdx.x == 0)
        *splits = summary;
}
#endif

#if GRADIENTS
KR_DEVICE GradientSums gradient_sums(void *workspace, kr_sizes sizes) {
    return {(float *)((char *)workspace + SUMMARIES_BYTES), sizes.groups};
}

/* To shared or global memory. */
template <int Count>
KR_DEVICE void store_floats(float *row, Place<Count> place, const float (&values)[Count]) {
    constexpr int step = SHIFTS ? 1 : Count;
    UNROLLED(i, Count / step) {
        kr_vector<float, step> vector;
        UNROLLED(j, step)
            vector.at[j] = values[i * step + j];
        if (place.present)
            kr_store(row + place.column + i * step, vector);
    }
}

/* Adds up the gradients of the block's teams, and writes them to the group's sums. */
KR_DEVICE void deliver_gradients(GradientSums sums, unsigned group, Parts<Place> &places,
                                 Parts<Gradients> &gradients, Column columns) {
    extern __shared__ __align__(16) float by_team[][PITCH];
    UNROLLED(which, GRADIENTS) {
        float *to = sums.of(which, group), *own = TEAMS == 1 ? to : by_team[threadIdx.x / LANES];
        FOR_EACH_PART(store_floats(own, places[part], gradients[part].of[which]));
        if (TEAMS == 1)
            continue;
        __syncthreads();
#pragma unroll 2
        for (Column column = threadIdx.x; column < columns; column += BLOCK) {
            float sum = 0;
#pragma unroll 8
            for (int team = 0; team < TEAMS; team++)
                sum += by_team[team][column];
            to[column] = sum;
        }
        __syncthreads();
    }
}

extern "C" __global__ void __launch_bounds__(256) held_gradients(PARAMETERS) {
    kr_wait_for_previous_launch();
    finish_gradients<READERS, 256>(OPERANDS, gradient_sums(workspace, sizes));
}
#endif

extern "C" __global__ void __launch_bounds__(BLOCK, SM_BLOCKS) held(PARAMETERS) {
    const Operands operands = OPERANDS;
    const unsigned group = blockIdx.x / SPLITS, split = blockIdx.x % SPLITS;
    const unsigned team = TEAMS == 1 ? 0 : threadIdx.x / LANES;
    const long long step = (long long)sizes.groups * TEAMS;
    long long first = (long long)group * TEAMS; /* the row of the block's first team */
    Columns columns(operands, first + team, split);
    Parts<Piece> ring[DEPTH];
    Parts<Gradients> gradients = {};
    UNROLLED(slot, DEPTH)
        columns.load(operands, first + team + slot * step, ring[slot]);
    columns.load_their_weights(operands);
#if CLUSTER > 1
    __shared__ Exchange exchange;
    exchange.open();
#elif TWICE
    kr_wait_for_previous_launch();
#endif
    if (GRADIENTS)
        kr_allow_next_launch();
    unsigned turn = 0;
#pragma unroll 1
    do {
        UNROLLED(slot, DEPTH) {
            long long row = first + team;
            if (first >= sizes.rows)
                break;
            FOR_EACH_PART(add_residual(ring[slot][part]));
#if TWICE
            const Summary *splits = (const Summary *)workspace + row * SPLITS;
            Summary summary = MERGES_APART ? *splits : merge_splits(splits, turn);
#else
            Summary summary = merge_for_all<LANES, BLOCK>(columns.summarise(ring[slot]), turn);
#endif
#if CLUSTER > 1
            summary = exchange.merge(summary, split, turn);
#endif
            if (TEAMS == 1 || row < sizes.rows)
                columns.write(operands, row, ring[slot], summary, gradients);
            if (WAVES)
                columns.load(operands, row + DEPTH * step, ring[slot]);
            first += step;
            turn++;
        }
    } while (WAVES && first < sizes.rows);
#if GRADIENTS
    deliver_gradients(gradient_sums(workspace, sizes), group, columns.places, gradients,
                      sizes.columns);
#endif
}
