/* Schedules passes on the GPU. A grid of resident blocks walks the box, and each block reduces its
 * threads' tallies into a slot of its own. One more block then reduces the slots and concludes the
 * pass, so the host never has to look in between. Iterations run in one cooperative kernel. */
#include "launch.h"

#include <algorithm>
#include <cooperative_groups.h>
#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "passes.h"
#include "sweeps.h"

namespace {

#define SEG_PASS_TYPE(name, pass_shape, pass_merge, pass_values, conclusion)                       \
    struct name##_pass {                                                                           \
        static constexpr seg_shape shape = SEG_SHAPE_##pass_shape;                                 \
        static constexpr seg_merge merge = SEG_MERGE_##pass_merge;                                 \
        static constexpr int values = merge == SEG_MERGE_BINS ? int{SEG_BINS} : (pass_values);     \
        template <class... Arguments> SEG_RULE void visit(Arguments... arguments) {                \
            seg_##name##_visit(arguments...);                                                      \
        }                                                                                          \
        template <class Job> SEG_RULE void conclude(Job job, seg_state *state) {                   \
            conclusion(job, state);                                                                \
        }                                                                                          \
    };
SEG_PASSES(SEG_PASS_TYPE)

constexpr unsigned WARP = 0xFFFFFFFF;

/* How many threads share one visit. */
template <class Pass>
constexpr int SHARERS =
    Pass::shape == SEG_SHAPE_WORDS || Pass::shape == SEG_SHAPE_ITEMS    ? 1
    : Pass::shape == SEG_SHAPE_VOXELS || Pass::shape == SEG_SHAPE_CREWS ? int{SEG_CREW}
                                                                        : int{SEG_TEAM};

/* The part of a tally that a pass uses. */
template <class Pass> struct used_values {
    int64_t value[Pass::values];

    __device__ used_values operator()(used_values a, const used_values &b) const {
        for (int i = 0; i < Pass::values; i++)
            a.value[i] = seg_merge_values(Pass::merge, a.value[i], b.value[i]);
        return a;
    }
};

template <class Pass>
__device__ void reduce_into(int64_t *totals, const seg_tally &tally, unsigned stride = 1) {
    using reducer = cub::BlockReduce<used_values<Pass>, SEG_TEAM>;
    __shared__ typename reducer::TempStorage storage;
    used_values<Pass> mine;
    for (int i = 0; i < Pass::values; i++)
        mine.value[i] = tally.value[i];
    const used_values<Pass> all = reducer(storage).Reduce(mine, used_values<Pass>{});
    if (threadIdx.x == 0)
        for (int i = 0; i < Pass::values; i++)
            totals[(unsigned)(i * stride)] = all.value[i]; /* 32 bits hold the few slots */
}

__device__ seg_place word_at(const seg_job &job, unsigned index) {
    const unsigned row = index / job.tiles[0];
    return seg_place_at((int)(index % job.tiles[0]), (int)(row % job.box.size[1]),
                        (int)(row / job.box.size[1]));
}

/* A maximum may be counted twice, and a pass has less to look at once it knows a higher one. */
template <class Pass> __device__ void share_maxima(seg_tally *tally) {
    for (int i = 0; i < Pass::values; i++)
        for (int distance = 1; distance < 32; distance *= 2)
            tally->value[i] = seg_merge_values(SEG_MERGE_MAX, tally->value[i],
                                               __shfl_xor_sync(WARP, tally->value[i], distance));
}

/* In the image's order, by adding with carries: a 64-bit division would cost more than a visit. */
template <class Pass>
__device__ void visit_words(const seg_job &job, const seg_pass &pass, seg_tally *tally) {
    constexpr unsigned crew = SHARERS<Pass>;
    const seg_place step = word_at(job, gridDim.x * SEG_TEAM / crew);
    seg_place word = word_at(job, (blockIdx.x * SEG_TEAM + threadIdx.x) / crew);
    for (unsigned visits = 1; __any_sync(WARP, word.z < job.box.size[2]); visits++) {
        if (word.z < job.box.size[2])
            Pass::visit(&job, &pass, word, tally);
        if constexpr (Pass::merge == SEG_MERGE_MAX)
            if (__popc(visits) == 1)
                share_maxima<Pass>(tally);
        word.column += step.column;
        const bool next_row = word.column >= job.tiles[0];
        word.column -= next_row ? job.tiles[0] : 0;
        word.y += step.y + next_row;
        const bool next_slice = word.y >= job.box.size[1];
        word.y -= next_slice ? job.box.size[1] : 0;
        word.z += step.z + next_slice;
    }
}

/* Tiles are dealt out in turn, which spreads a local front over many blocks. Each thread examines
 * one, and then the team works through those that are due. Returns whether there were any. */
template <class Pass>
__device__ bool visit_tiles(const seg_job &job, const seg_pass &pass, seg_tally *tally) {
    __shared__ seg_window_memory memory;
    __shared__ seg_place due[SEG_TEAM];
    const seg_scope scope = seg_scope_of(&job, pass.state);
    const int64_t tiles = seg_tiles_in(&scope);
    const int64_t blocks = gridDim.x;
    bool has_visited = false;
    for (int64_t first = blockIdx.x; first < tiles; first += blocks * SEG_TEAM) {
        const int64_t index = first + blocks * threadIdx.x;
        seg_place tile = seg_place_at(-1, 0, 0);
        if (index < tiles) {
            tile = seg_tile_at(&scope, index);
            tile.column = seg_tile_is_due(&job, &pass, tile) ? tile.column : -1;
        }
        due[threadIdx.x] = tile;
        const int examined = __syncthreads_count(index < tiles);
        for (int i = 0; i < examined; i++)
            if (due[i].column >= 0) {
                Pass::visit(&job, &pass, due[i], &memory, tally);
                has_visited = true;
            }
        __syncthreads();
    }
    return has_visited;
}

template <class Pass>
__device__ void visit_items(const seg_job &job, const seg_pass &pass, seg_tally *tally) {
    const unsigned step = gridDim.x * SEG_TEAM / SHARERS<Pass>;
    const unsigned first = blockIdx.x * (SEG_TEAM / SHARERS<Pass>)+threadIdx.x / SHARERS<Pass>;
    for (int64_t item = first; item < pass.items; item += step) {
        if constexpr (Pass::shape == SEG_SHAPE_TEAMS) {
            __shared__ alignas(seg_strip) uint16_t memory[SEG_TEAM_SHORTS];
            Pass::visit(&job, &pass, item, +memory, tally);
        } else {
            Pass::visit(&job, &pass, item, tally);
        }
    }
}

template <class Pass>
__global__ void __launch_bounds__(SEG_TEAM, 3)
    visit(const __grid_constant__ seg_job job, const __grid_constant__ seg_pass pass) {
    __shared__ seg_bins bins;
    if constexpr (Pass::merge == SEG_MERGE_BINS) {
        SEG_FOR_EACH_SHARED (bin, 0, SEG_BINS, 1)
            bins.count[bin] = 0;
        __syncthreads();
    }
    seg_tally tally = seg_empty_tally(Pass::merge, Pass::merge == SEG_MERGE_BINS ? &bins : nullptr);
    if constexpr (Pass::shape < SEG_SHAPE_TILES)
        visit_words<Pass>(job, pass, &tally);
    else
        visit_items<Pass>(job, pass, &tally);

    if constexpr (Pass::merge == SEG_MERGE_BINS) {
        __syncthreads();
        SEG_FOR_EACH_SHARED (bin, 0, SEG_BINS, 1)
            job.slots[blockIdx.x * SEG_BINS + bin] = bins.count[bin];
    } else if constexpr (Pass::merge != SEG_MERGE_NONE) {
        reduce_into<Pass>(&job.slots[(size_t)blockIdx.x * Pass::values], tally);
    }
}

template <class Pass>
__global__ void __launch_bounds__(SEG_TEAM)
    conclude(const __grid_constant__ seg_job job, int slots) {
    if constexpr (Pass::merge == SEG_MERGE_BINS) {
        SEG_FOR_EACH_SHARED (bin, 0, SEG_BINS, 1) {
            int64_t count = 0;
#pragma unroll 32
            for (int slot = 0; slot < slots; slot++)
                count += job.slots[slot * SEG_BINS + bin];
            job.state->bins[bin] = count;
        }
        __syncthreads();
    } else {
        seg_tally tally = seg_empty_tally(Pass::merge, nullptr);
        SEG_FOR_EACH_SHARED (slot, 0, slots, 1)
            for (int i = 0; i < Pass::values; i++)
                tally.value[i] = seg_merge_values(Pass::merge, tally.value[i],
                                                  job.slots[slot * Pass::values + i]);
        reduce_into<Pass>(job.state->totals, tally);
    }
    if (threadIdx.x == 0)
        Pass::conclude(&job, job.state);
}

/* Each value's slots lie in a row, which one warp adds up with its loads in flight together. */
template <class Pass> __device__ void sum_rows(const int64_t *slots, int64_t *totals) {
    static_assert(Pass::merge == SEG_MERGE_SUM);
    constexpr unsigned warps = SEG_TEAM / 32;
    constexpr unsigned slots_at_once = 32 * 10;
    using reducer = cub::WarpReduce<int64_t>;
    __shared__ reducer::TempStorage storage[warps];
    for (unsigned value = threadIdx.x / 32; value < Pass::values; value += warps) {
        int64_t sum = 0;
        for (unsigned first = threadIdx.x % 32; first < gridDim.x; first += slots_at_once)
#pragma unroll
            for (unsigned slot = first; slot < first + slots_at_once; slot += 32)
                sum += slot < gridDim.x ? slots[value * gridDim.x + slot] : 0;
        sum = reducer(storage[threadIdx.x / 32]).Sum(sum);
        if (threadIdx.x % 32 == 0)
            totals[value] = sum;
    }
    __syncthreads();
}

/* Iterations use nothing from the bins on, and shared memory is taken from the cache. */
constexpr int ITERATED_BYTES = offsetof(seg_state, bins);

__device__ void copy_state(seg_state *to, const seg_state *from) {
    SEG_FOR_EACH_SHARED (i, 0, ITERATED_BYTES, 1)
        ((char *)to)[i] = ((const char *)from)[i];
    __syncthreads();
}

/* Every block concludes each iteration by itself, on its own copy of the state. All get the same
 * from the same sums, and the grid waits once an iteration and not twice. Two sets of slots take
 * turns, since a block may be a whole visit ahead of one that still adds up.
 * Tiles run faster with registers to spare than with a third block. */
template <class Pass>
__global__ void __launch_bounds__(SEG_TEAM, 2)
    iterate(const __grid_constant__ seg_job job,
            const __grid_constant__ seg_iterations iterations) {
    const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    __shared__ alignas(seg_state) char memory[ITERATED_BYTES];
    seg_state &state = *reinterpret_cast<seg_state *>(memory);
    copy_state(&state, job.state);
    for (int iteration = iterations.first; iteration < iterations.end && state.stop == SEG_RUNNING;
         iteration++) {
        int64_t *slots = job.slots + iteration % 2 * Pass::values * gridDim.x;
        for (int sweep = 0; sweep < seg_sweep_count(&iterations); sweep++) {
            seg_pass pass = seg_sweep(&job, &iterations, iteration, sweep);
            pass.state = &state;
            seg_tally tally = seg_empty_tally(Pass::merge, nullptr);
            const bool has_visited = visit_tiles<Pass>(job, pass, &tally);
            if (has_visited && !pass.partial)
                reduce_into<Pass>(slots + blockIdx.x, tally, gridDim.x);
            else if (!pass.partial && threadIdx.x < Pass::values)
                slots[threadIdx.x * gridDim.x + blockIdx.x] = 0;
            grid.sync();
        }
        sum_rows<Pass>(slots, state.totals);
        if (threadIdx.x == 0)
            Pass::conclude(&job, &state);
        __syncthreads();
    }
    if (blockIdx.x == 0)
        copy_state(job.state, &state);
}

bool is_prime(int number) {
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

/* As many blocks as are resident at once, have visits to make, and find a slot. */
template <class Pass, class Kernel>
cudaError_t count_blocks(seg_launcher *launcher, Kernel kernel, seg_pass_id id, const seg_job &job,
                         int64_t visits, int *blocks) {
    int32_t *resident = &launcher->blocks[id];
    if (*resident == 0) {
        const cudaError_t error =
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(resident, kernel, SEG_TEAM, 0);
        if (error != cudaSuccess)
            return error;
        *resident *= launcher->multiprocessors;
        /* With a factor in common, a line of tiles would be dealt to a few blocks. */
        while (Pass::shape == SEG_SHAPE_TILES && !is_prime(*resident))
            --*resident;
    }
    constexpr int sets = Pass::shape == SEG_SHAPE_TILES ? 2 : 1;
    *blocks = (int)std::min({int64_t{*resident}, (visits * SHARERS<Pass> + SEG_TEAM - 1) / SEG_TEAM,
                             job.slot_values / std::max(sets * Pass::values, 1)});
    return cudaSuccess;
}

template <class Pass> cudaError_t launch(seg_launcher *launcher, seg_job job, seg_pass pass) {
    if constexpr (Pass::shape == SEG_SHAPE_TILES) {
        return cudaErrorInvalidValue;
    } else {
        int blocks = 0;
        void *visit_arguments[] = {&job, &pass};
        cudaError_t error = count_blocks<Pass>(
            launcher, visit<Pass>, pass.id, job,
            Pass::shape < SEG_SHAPE_TILES ? seg_word_count(&job) : pass.items, &blocks);
        if (error == cudaSuccess)
            error = cudaLaunchKernel(visit<Pass>, blocks, SEG_TEAM, visit_arguments, 0,
                                     launcher->stream);
        if constexpr (Pass::merge != SEG_MERGE_NONE) {
            void *conclude_arguments[] = {&job, &blocks};
            if (error == cudaSuccess)
                error = cudaLaunchKernel(conclude<Pass>, 1, SEG_TEAM, conclude_arguments, 0,
                                         launcher->stream);
        }
        return error;
    }
}

template <class Pass>
cudaError_t launch_iterations(seg_launcher *launcher, seg_job job, seg_iterations iterations) {
    if constexpr (Pass::shape != SEG_SHAPE_TILES) {
        return cudaErrorInvalidValue;
    } else {
        int blocks = 0;
        void *arguments[] = {&job, &iterations};
        const cudaError_t error = count_blocks<Pass>(launcher, iterate<Pass>, iterations.id, job,
                                                     seg_tile_count(&job), &blocks);
        return error != cudaSuccess ? error
                                    : cudaLaunchCooperativeKernel(iterate<Pass>, blocks, SEG_TEAM,
                                                                  arguments, 0, launcher->stream);
    }
}

} // namespace

cudaError_t seg_launch(seg_launcher *launcher, const seg_job *job, const seg_pass *pass) {
#define SEG_LAUNCHER(name, ...) launch<name##_pass>,
    static constexpr cudaError_t (*launchers[])(seg_launcher *, seg_job,
                                                seg_pass) = {SEG_PASSES(SEG_LAUNCHER)};
    return launchers[pass->id](launcher, *job, *pass);
}

cudaError_t seg_launch_iterations(seg_launcher *launcher, const seg_job *job,
                                  const seg_iterations *iterations) {
#define SEG_ITERATOR(name, ...) launch_iterations<name##_pass>,
    static constexpr cudaError_t (*launchers[])(seg_launcher *, seg_job,
                                                seg_iterations) = {SEG_PASSES(SEG_ITERATOR)};
    return launchers[iterations->id](launcher, *job, *iterations);
}

cudaError_t seg_check_kernels() {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, visit<output_pass>);
}
