/* Why a certificate, a handshake or a record is refused. The number is the code in an alert. */
#pragma once

enum refusal {
    REFUSAL_NONE,
    REFUSAL_MALFORMED,
    REFUSAL_UNEXPECTED,
    REFUSAL_DOWNGRADE,
    REFUSAL_UNTRUSTED,
    REFUSAL_NOT_AN_ISSUER,
    REFUSAL_EXPIRED,
    REFUSAL_NOT_YET_VALID,
    REFUSAL_WRONG_PEER,
    REFUSAL_UNKNOWN_PEER,
    REFUSAL_BAD_SIGNATURE,
    REFUSAL_BAD_FINISHED,
    REFUSAL_BAD_RECORD,
    REFUSAL_COUNT,
};
