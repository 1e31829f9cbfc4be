#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void zv_sort(double *values, size_t count)
{
    if (count > 1)
        qsort(values, count, sizeof *values, ascending);
}

double zv_median(const double *sorted, size_t count)
{
    return count ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : NAN;
}

double zv_fine_median(const double *sorted, size_t count)
{
    double half = (double)count / 2, below = NAN, below_rank = 0;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && sorted[end] == sorted[begin])
            end++;
        double rank = (double)(begin + end) / 2;
        if (rank >= half)
            return begin
                       ? below + (sorted[begin] - below) * (half - below_rank) / (rank - below_rank)
                       : sorted[0];
        below = sorted[begin];
        below_rank = rank;
    }
    return NAN;
}

size_t zv_quantile_index(size_t count, double fraction)
{
    size_t rank = (size_t)ceil(fraction * (double)count - 1e-9);
    return rank ? rank - 1 : 0;
}

/* The largest k for which fewer than k of `count` fair coins come up heads at most 2.5% of times.
 */
static size_t binomial_tail(size_t count)
{
    double log_term = -(double)count * M_LN2, total = 0;
    size_t k = 0;
    while ((total += exp(log_term)) <= 0.025) {
        log_term += log((double)(count - k) / (double)(k + 1));
        k++;
    }
    return k;
}

bool zv_estimate_median(double *values, size_t count, zv_estimate *estimate)
{
    zv_sort(values, count);
    size_t k = binomial_tail(count);
    *estimate = (zv_estimate){zv_median(values, count), k ? values[k - 1] : NAN,
                              k ? values[count - k] : NAN};
    return k > 0;
}

double zv_sort_for_median(double *values, size_t count)
{
    zv_sort(values, count);
    return zv_median(values, count);
}
