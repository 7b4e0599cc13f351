// One function for each thing that a way of linking can get wrong.
extern int absent(int), absent_table[];
extern __thread int absent_local;
extern int elsewhere(int);
void *memset(void *, int, __SIZE_TYPE__);

__thread int counter = 40;
static const char *const names[] = {"zero", "one", "two"};
int (*volatile hook)(int) = elsewhere;

static int doubled(int x) { return 2 * x; }
#ifdef __mips__
static int chosen(int x) { return doubled(x); }
#else
static int (*choose(void))(int) { return doubled; }
static int chosen(int) __attribute__((ifunc("choose")));
#endif

// With 1, it gives 41 + 'n' + 4 + 6 + 7 = 168.
int all(int x) {
    char bytes[200];
    memset(bytes, 7, 100 + x);
    return (counter += x) + names[x][1] + hook(x) + chosen(3 * x) + ((volatile char *)bytes)[100];
}

#ifdef INCOMPLETE
int calls_absent(int x) { return x ? absent(x) + 1 : 5; }
int reads_absent(int x) { return absent_table[x]; }
int reads_absent_local(void) { return absent_local; }
#endif

int main(void) { return 0; }
