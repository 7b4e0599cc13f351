int twice(int x) { return 2 * x; }
int table[] = {10, 20, 30}, zeros[30000];
__thread int counter = 42;
