/* LIGHT in C for every q, as a filter from test vectors to results.

     cc -O2 -DREAL=float in_c.c -lm -o port
     light-ref vectors --dtype float32 --output vectors.csv
     ./port < vectors.csv > results.csv
     light-ref grade vectors.csv results.csv
*/
#include <stdio.h>
#include <string.h>
#include <tgmath.h>

#ifndef REAL
#define REAL double
#endif
typedef REAL real;

/* (1 - e^(-bx))/b for b, x >= 0, which is x at b = 0. */
static real ramp(real b, real x) { return b == 0 || b * x < (real)1e-18 ? x : -expm1(-b * x) / b; }

/* N = K (1 + nu w)^(-1/nu). The gap w is kept as m e^s, since it overflows long before ln N. */
static int light(const char *quantity, real t, int y, real r, real E, real K, real T, real N_T,
                 real q, real *result) {
    real nu = 1 / q, tau = t - T, harvest = tau >= 0 ? E : 0, a = r - nu * harvest;
    real L = log(K / N_T), v = ramp(nu, L), g = nu * L - a * tau;
    real s = g < 0 ? 0 : g, decay = g < 0 ? exp(g) : 1;
    real m = v * decay + harvest * ramp(fabs(a), fabs(tau)) * exp(a * tau < 0 ? -nu * L : -s);
    real w = m == 0 ? 0 : m * exp(s / 2) * exp(s / 2), scale = exp(-s) + nu * m;
    real drop = nu == 0 ? w : (nu * w < 1 ? log1p(nu * w) : s + log(scale)) / nu;
    real N = K * exp(-drop), log_N = log(K) - drop;
    real pull = (a * v - harvest * exp(-nu * L)) * decay;
    real growth = pull == 0 ? 0 : pull / scale, slope = N == 0 ? 0 : N * growth;
    int tail = E == 0 && K == 1 && g < -40; /* here 1 - N = w, which may underflow */

    if (!strcmp(quantity, "value"))
        *result = N;
    else if (!strcmp(quantity, "derivative"))
        *result = slope;
    else if (!strcmp(quantity, "cross_entropy"))
        *result = -(y ? log_N : tail ? log(v) + g : N < 0.5 ? log1p(-N) : log(-expm1(log_N)));
    else if (!strcmp(quantity, "cross_entropy_derivative"))
        *result = y ? -growth : tail ? r : slope / -expm1(log_N);
    else
        return 0; /* a quantity with no results is reported as not checked */
    return 1;
}

int main(void) {
    char line[1024], id[64], quantity[64];
    double t, r, E, K, T, N_T, q;
    int y;
    real result;
    while (fgets(line, sizeof line, stdin)) /* the lines above the rows do not match */
        if (sscanf(line, "%63[^,],%63[^,],%lf,%d,%lf,%lf,%lf,%lf,%lf,%lf", id, quantity, &t, &y, &r,
                   &E, &K, &T, &N_T, &q) == 10 &&
            light(quantity, t, y, r, E, K, T, N_T, q, &result))
            printf("%s,%.17g\n", id, (double)result);
    return 0;
}
