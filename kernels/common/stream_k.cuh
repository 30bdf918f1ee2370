// How stream-K shares out the tiles of a last wave that would leave workers idle.
#pragma once

#include "common/tile_order.cuh"

// Steps [first, end) of one tile.
struct Piece {
    int tile, first, end;
};

// Full waves run as whole tiles. The steps of the remaining tiles are laid end to end and cut into
// equal shares, none longer than a tile, so a share touches two tiles at most.
struct StreamK {
    // Passing a partial tile through L2 takes as long as a few steps, so splitting has to earn it.
    static constexpr int MAX_SPLIT = 4, MIN_SHARE = 8, MIN_SAVING = 10;
    int workers, steps, waves, sharers, shared_steps;

    __host__ __device__ StreamK(int tiles, int tile_steps, int worker_count)
        : workers(worker_count), steps(tile_steps), waves(tiles / worker_count) {
        const int left = tiles % workers;
        const int split = steps / MIN_SHARE < MAX_SPLIT ? steps / MIN_SHARE : MAX_SPLIT;
        shared_steps = left * steps;
        sharers = left * split < workers ? left * split : workers;
        if (sharers <= left || steps - divide_up(shared_steps, sharers) < MIN_SAVING)
            sharers = left;
    }

    static int workers_to_launch(int tiles, int tile_steps, int available) {
        const StreamK work(tiles, tile_steps, available);
        if (work.sharers == tiles % available)
            return workers_for(tiles, available);
        return work.waves > 0 ? available : work.sharers;
    }

    __host__ __device__ int share_start(int worker) const {
        return int(uint32_t(shared_steps) * worker / sharers);
    }

    __host__ __device__ int piece_count(int worker) const {
        if (worker >= sharers)
            return waves;
        return waves + 1 + (share_start(worker) / steps != (share_start(worker + 1) - 1) / steps);
    }

    // A share's later piece comes first: another worker will wait for it, and it waits for nobody.
    __host__ __device__ Piece piece(int worker, int index) const {
        if (index < waves)
            return {index * workers + worker, 0, steps};
        const int start = share_start(worker), end = share_start(worker + 1);
        const int tile = (end - 1) / steps - (index - waves), base = tile * steps;
        return {waves * workers + tile, start > base ? start - base : 0,
                end - base < steps ? end - base : steps};
    }

    // The worker that has a tile's last step owns the tile. The workers from this one up to it
    // hold the earlier steps.
    __host__ __device__ int first_helper(int owner, Piece owned) const {
        int helper = owner;
        if (owned.first > 0)
            while (share_start(helper) > (owned.tile - waves * workers) * steps)
                helper--;
        return helper;
    }
};
