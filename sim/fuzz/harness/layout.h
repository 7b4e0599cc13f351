// The addresses that the harness, its assembly files and src/layout.rs agree on.

#define CODE 0x20000000
#define CODE_SIZE 0x10000
#define SLOT_SIZE 256
#define MAX_CODE 64

// The last 4 KiB of a block that is one page on any kernel.
#define DATA_BLOCK 0x20020000
#define DATA 0x2002f000
#define DATA_SIZE 0x1000

// The state block: `enter` loads it, and `leave` stores it in the same place.
#define STATE 0x30000000
#define STATE_SIZE 0x10000
// Offsets in it. A pointer: the address of the case's first instruction.
#define START 0
// 32 bits: the profile's `mode`.
#define MODE 8
#define REGISTERS 16
