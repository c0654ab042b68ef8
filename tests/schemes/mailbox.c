/* Runs one operation of a scheme whenever the host leaves a request in CCM. */
#include "board.h"
#include "further.h"

enum operation {
    IDLE,
    KEYPAIR,
    SIGN,
    VERIFY,
    KEM_KEYPAIR,
    ENCAPSULATE,
    DECAPSULATE
};

struct mailbox {
    volatile uint32_t operation;
    uint32_t succeeded;
    const void *subject;
    uint32_t message_bytes;
    uint8_t random[64];
    /* Or the shared secret. */
    uint8_t message[64];
    uint8_t public_key[4096];
    uint8_t secret_key[8192];
    /* A signature or a ciphertext. */
    uint8_t output[32768];
};

static bool serve(struct mailbox *box)
{
    const struct scheme *scheme = box->subject;
    const struct kem *kem = box->subject;
    struct signed_data data = {.bytes = box->message, .length = box->message_bytes};
    switch (box->operation) {
    case KEYPAIR:
        return scheme->keypair(box->public_key, box->secret_key, box->random);
    case SIGN:
        return scheme->sign(box->output, &data, box->secret_key, box->random);
    case VERIFY:
        return scheme->verify(box->output, &data, box->public_key);
    case KEM_KEYPAIR:
        return kem->keypair(box->public_key, box->secret_key, box->random);
    case ENCAPSULATE:
        return kem->encapsulate(box->output, box->message, box->public_key, box->random);
    default:
        return kem->decapsulate(box->message, box->output, box->secret_key);
    }
}

int main(void)
{
    struct mailbox *box = (struct mailbox *)0x10000000;
    clock_start(168000000);
    for (;;) {
        while (box->operation == IDLE) {
        }
        __asm__ volatile("" ::: "memory");
        box->succeeded = serve(box);
        __asm__ volatile("" ::: "memory");
        box->operation = IDLE;
    }
}
