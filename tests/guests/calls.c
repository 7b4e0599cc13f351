// Functions for the tests of `isasim call`. They need no C library.

long long widths(signed char a, unsigned short b, long long c, unsigned d) { return a + b + c + d; }

int below(unsigned a, unsigned b) { return a < b; }

float scale(float a, int b, double c) { return a * b + c; }

// More of each kind than any port has registers for. Each has its own weight.
double many(int a, double b, long long c, float d, int e, double f, int g, double h, int i, double j, int k, double l,
            int m, double n, int o, double p, int q, double r, int s, float t, double u, double v, double w, float x,
            double y, int z) {
  int integers = a + 2 * (int)c + 3 * e + 4 * g + 5 * i + 6 * k + 7 * m + 8 * o + 9 * q + 10 * s + 11 * z;
  return integers * 10000 + b + 2 * d + 3 * f + 4 * h + 5 * j + 6 * l + 7 * n + 8 * p + 9 * r + 10 * t + 11 * u +
         12 * v + 13 * w + 14 * x + 15 * y;
}

int counter = 40;

int bump(int by) { return counter += by; }

void forever(void) {
  for (;;) __asm__ volatile("");
}
