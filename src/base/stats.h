#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double value, low, high;
} zv_estimate;

void zv_sort(double *values, size_t count);

/* The median of sorted values: the middle one, or the mean of the middle two. */
double zv_median(const double *sorted, size_t count);

/* The same for any values, which it sorts. */
double zv_sort_for_median(double *values, size_t count);

/* The median of sorted values with many ties, such as a clock's ticks make. Each value stands at
 * the middle of its ties' ranks, and the result lies between two of them. */
double zv_fine_median(const double *sorted, size_t count);

/* The index of a quantile by nearest rank, so that it is always a value that was measured. */
size_t zv_quantile_index(size_t count, double fraction);

/* The median of independent values, which it sorts, with its 95% confidence interval from their
 * order alone. Fewer than six values have no such interval: then it is NaN and the result false. */
bool zv_estimate_median(double *values, size_t count, zv_estimate *estimate);
