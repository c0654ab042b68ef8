#include "algorithms.h"

#include "os.h"
#include "wipe.h"

const struct algorithm_info algorithms[ALGORITHM_NONE] = {
    [ALGORITHM_ML_DSA_44] = {"ml-dsa-44", 0x44, &scheme_mldsa44},
    [ALGORITHM_ML_DSA_65] = {"ml-dsa-65", 0x65, &scheme_mldsa65},
    [ALGORITHM_ML_DSA_87] = {"ml-dsa-87", 0x87, &scheme_mldsa87},
    [ALGORITHM_ECDSA_P256] = {"ecdsa-p256", 0xEC, &scheme_ecdsa_p256},
    [ALGORITHM_HMAC_SHA256] = {"hmac-sha256", 0xAC, &scheme_hmac_sha256},
    [ALGORITHM_UNSIGNED] = {"unsigned", 0, NULL},
};

const char *const criticality_names[CRITICALITY_COUNT] = {"low", "medium", "high", "critical"};

enum algorithm algorithm_of(uint8_t wire_id)
{
    for (enum algorithm algorithm = 0; algorithm < KEYED_ALGORITHM_COUNT; algorithm++)
        if (algorithms[algorithm].wire_id == wire_id)
            return algorithm;
    return ALGORITHM_NONE;
}

struct job {
    enum algorithm algorithm;
    struct signed_data data;
    const uint8_t *key;
    const uint8_t *signature;
    uint8_t *output;
    uint8_t *secret_output;
    uint8_t random[SCHEME_SEED_BYTES];
    bool succeeded;
};

static void run_keypair(void *argument)
{
    struct job *job = argument;
    const struct scheme *scheme = algorithms[job->algorithm].scheme;
    job->succeeded = scheme->keypair(job->output, job->secret_output, job->random);
}

static void run_sign(void *argument)
{
    struct job *job = argument;
    const struct scheme *scheme = algorithms[job->algorithm].scheme;
    job->succeeded = scheme->sign(job->output, &job->data, job->key, job->random);
}

static void run_verify(void *argument)
{
    struct job *job = argument;
    const struct scheme *scheme = algorithms[job->algorithm].scheme;
    job->succeeded = scheme->verify(job->signature, &job->data, job->key);
}

static enum crypto_result run(struct job *job, size_t stack_bytes, void (*work)(void *))
{
    bool ran = os_run_in_workspace(stack_bytes, work, job);
    wipe(job->random, sizeof job->random);
    return !ran ? CRYPTO_NO_MEMORY : job->succeeded ? CRYPTO_OK : CRYPTO_FAILED;
}

enum crypto_result crypto_keypair(enum algorithm algorithm, uint8_t *public_key,
                                  uint8_t *secret_key)
{
    struct job job = {.algorithm = algorithm, .output = public_key, .secret_output = secret_key};
    os_random(job.random, sizeof job.random);
    return run(&job, stack_needs[algorithm].keypair_bytes, run_keypair);
}

enum crypto_result crypto_sign(enum algorithm algorithm, uint8_t *signature, struct span covered,
                               const uint8_t *secret_key)
{
    struct job job = {
        .algorithm = algorithm,
        .data = {.bytes = covered.bytes, .length = covered.length},
        .key = secret_key,
        .output = signature,
    };
    if (algorithm != ALGORITHM_HMAC_SHA256)
        os_random(job.random, sizeof job.random);
    return run(&job, stack_needs[algorithm].sign_bytes, run_sign);
}

enum crypto_result crypto_verify(enum algorithm algorithm, const uint8_t *signature,
                                 struct span covered, const uint8_t *public_key)
{
    struct job job = {
        .algorithm = algorithm,
        .data = {.bytes = covered.bytes, .length = covered.length},
        .key = public_key,
        .signature = signature,
    };
    return run(&job, stack_needs[algorithm].verify_bytes, run_verify);
}
