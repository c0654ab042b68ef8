/* Runs one scheme once and prints what it made and how much stack it took. The build runs this on
 * QEMU's mps2-an386, a Cortex-M4 with megabytes of RAM, so a scheme too large for the STM32F407 is
 * measured too. `input` is the seed, the random bytes and the message. */
#include "board.h"
#include "schemes.h"

#define UART_DATA REGISTER(0x40004000)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_TRANSMIT 1
#define PAINT 0xC5A3C5A3u
#define PAINTED_WORDS (512 * 1024 / 4)
#define BUFFER_BYTES 16384

extern const struct scheme PROBED_SCHEME;

static const uint8_t input[SCHEME_SEED_BYTES] = {1};
static const struct signed_data data = {.bytes = input, .length = sizeof input};
static uint8_t public_key[BUFFER_BYTES], secret_key[BUFFER_BYTES], signature[BUFFER_BYTES];

static void print(const char *name, const void *value, size_t length)
{
    while (*name)
        UART_DATA = (uint8_t)*name++;
    UART_DATA = '=';
    for (size_t i = 0; i < 2 * length; i++)
        UART_DATA =
            (uint8_t)"0123456789abcdef"[((const uint8_t *)value)[i / 2] >> (~i & 1) * 4 & 15];
    UART_DATA = '\n';
}

static bool keypair(void)
{
    return PROBED_SCHEME.keypair(public_key, secret_key, input);
}

static bool sign(void)
{
    return PROBED_SCHEME.sign(signature, &data, secret_key, input);
}

static bool verify(void)
{
    return PROBED_SCHEME.verify(signature, &data, public_key);
}

/* Prints nothing if the operation fails. */
static __attribute__((noinline)) void measure(const char *name, bool (*operation)(void))
{
    volatile uint32_t *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    volatile uint32_t *at = top - PAINTED_WORDS;
    for (volatile uint32_t *word = at; word < top; word++)
        *word = PAINT;
    if (!operation())
        return;
    while (*at == PAINT)
        at++;
    uint32_t bytes = (uint32_t)(top - at) * 4;
    print(name, &bytes, sizeof bytes);
}

void hard_fault_handler(void)
{
    board_reset();
}

int main(void)
{
    UART_CONTROL = UART_TRANSMIT;
    measure("keypair", keypair);
    print("public_key", public_key, PROBED_SCHEME.public_key_bytes);
    print("secret_key", secret_key, PROBED_SCHEME.secret_key_bytes);
    measure("sign", sign);
    print("signature", signature, PROBED_SCHEME.signature_bytes);
    measure("verify", verify);
    signature[0] ^= 1;
    if (!verify())
        print("refuses_forgery", NULL, 0);
    board_reset();
}
