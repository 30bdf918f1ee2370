// The order in which a persistent kernel visits its tiles.
#pragma once

#include "common/tile.cuh"

// Tiles are numbered down the columns of a band of 2048 rows, so those in flight at any time form
// a near square and share their rows of A and B in L2. Every other band runs right to left, and
// starts on the rows of B that the last one ended on.
template <int Rows, int Columns = TILE_N>
struct TileOrder {
    static constexpr int BAND = 2048 / Rows;
    int down, across;

    __host__ __device__ TileOrder(int m, int n)
        : down(divide_up(m, Rows)), across(divide_up(n, Columns)) {}

    __host__ __device__ int count() const {
        return down * across;
    }

    __host__ __device__ Tile operator[](int index) const {
        const unsigned band = unsigned(index) / (BAND * across), top = band * BAND;
        const unsigned height = down - top < BAND ? down - top : BAND;
        const unsigned in_band = index - top * across, column = in_band / height;
        return {int(top + in_band % height) * Rows,
                int(band % 2 ? across - 1 - column : column) * Columns};
    }
};

// The fewest workers that finish in as few waves as `available` would. The SMs left out would save
// no time, and would take power and L2 from the others.
inline int workers_for(int tiles, int available) {
    return divide_up(tiles, divide_up(tiles, available));
}
