*** Settings ***
Documentation    A subscriber on the MCU acts only on what it has checked. The messages are signed on
...              the host by `cryptography`, which shares no code with the firmware.

Library          pqrig.keywords.Pqrig

Suite Setup      Start The Subscriber
Test Setup       Forget Events


*** Variables ***
${LOW}         device/meter/telemetry/reading
${HIGH}        device/meter/alert/reading
${CRITICAL}    device/meter/critical/reading


*** Test Cases ***
Every Algorithm Is Accepted Where It Is Allowed
    [Documentation]    The policy allows ECDSA, the MAC and unsigned messages on telemetry.
    FOR    ${algorithm}    IN    ml-dsa-44    ml-dsa-65    ml-dsa-87    ecdsa-p256    hmac-sha256    unsigned
        Publish Signed    ${LOW}    hello    ${algorithm}
        Wait For Event    node_accepted    algorithm=${algorithm}    topic=${LOW}    payload_bytes=5
    END

A Forged Message Is Rejected
    [Documentation]    One bit of the signature, one of the payload, and another device's key.
    ${message} =    Sign Message    ${LOW}    forged    ml-dsa-44
    FOR    ${bit}    IN    -800    30
        ${forged} =    Flip Bit    ${message}    ${bit}
        Should Be Rejected    ${LOW}    ${forged}    bad-signature
    END
    ${forged} =    Sign Message    ${LOW}    forged    ml-dsa-44    signer=stranger
    Should Be Rejected    ${LOW}    ${forged}    bad-signature

A Device Without A Key Is Rejected
    [Documentation]    The key is looked up by the device in the topic.
    ${message} =    Sign Message    device/stranger/telemetry/reading    hello    ml-dsa-44
    Should Be Rejected    device/stranger/telemetry/reading    ${message}    unknown-key

A Replayed Message Is Rejected
    [Documentation]    It counts as a duplicate, not as a forgery.
    ${message} =    Should Be Accepted    once
    Should Be Rejected    ${LOW}    ${message}    duplicate

A Message Moved To Another Topic Is Rejected
    [Documentation]    The signature covers the topic.
    ${message} =    Sign Message    ${LOW}    open the valve    ml-dsa-87
    Should Be Rejected    ${CRITICAL}    ${message}    bad-signature

A Downgraded Message Is Rejected
    [Documentation]    Each of these is authentic.
    [Template]    Downgrade Should Be Rejected
    ${HIGH}    ml-dsa-44    below-minimum
    ${CRITICAL}    ml-dsa-65    below-minimum
    device/meter/unheard-of    ml-dsa-65    below-minimum
    ${HIGH}    ecdsa-p256    not-allowed
    ${HIGH}    hmac-sha256    not-allowed
    ${HIGH}    unsigned    not-allowed

A Truncated Message Is Rejected
    [Documentation]    Also down to nothing.
    ${message} =    Sign Message    ${LOW}    hello    ml-dsa-44
    FOR    ${length}    IN    ${-1}    ${12}    ${0}
        Should Be Rejected    ${LOW}    ${message}[:${length}]    malformed
    END

An Oversized Message Is Rejected And Does No Harm
    [Documentation]    Payload and topic are each larger than the buffer. The connection survives.
    Should Be Rejected    ${LOW}    ${{bytes(12_000)}}    oversized
    Should Be Rejected    ${LOW}/${{"x" * 8000}}    hello    oversized
    Should Be Accepted    ${{bytes(3072)}}    ml-dsa-87
    Event Count Should Be    node_online    0

A Topic Cannot Forge A Line Of The Log
    [Documentation]    Spaces are encoded on the console.
    Should Be Rejected    device/a b reason\=none    hello    malformed

A Message From Outside The Time Window Is Rejected
    [Documentation]    The window is an hour, and 2 s ahead.
    FOR    ${age}    ${reason}    IN    61 min    expired    -10 s    future
        ${message} =    Sign Message    ${LOW}    hello    hmac-sha256    age=${age}
        Should Be Rejected    ${LOW}    ${message}    ${reason}
    END

The Replay Record Outlasts A Reset
    [Documentation]    It is in backup SRAM.
    ${message} =    Should Be Accepted    before the reset    hmac-sha256
    Reset Machine
    Wait For Event    node_online
    Should Be Rejected    ${LOW}    ${message}    duplicate

After A Power Cut Only Newer Messages Are Accepted
    [Documentation]    The record is gone, so anything that it might have held is refused.
    ${message} =    Should Be Accepted    before the cut    hmac-sha256
    Cut Power    duration=1 s
    Wait For Event    node_online
    Should Be Rejected    ${LOW}    ${message}    forgotten
    Run For    3 s
    Should Be Accepted    after the cut    hmac-sha256


*** Keywords ***
Start The Subscriber
    [Documentation]    It trusts the device `meter`, which the host plays.
    VAR    ${allow} =    {"device/+/telemetry/#" = ["ecdsa-p256", "hmac-sha256", "unsigned"]}
    Start Node    valve    trusts=meter    accept.allow=${allow}    accept.subscribe=["device/#"]
    Wait For Event    node_online
    Run For    3 s

Should Be Accepted
    [Documentation]    Returns the message, for replaying.
    [Arguments]    ${payload}    ${algorithm}=ml-dsa-44
    ${message} =    Publish Signed    ${LOW}    ${payload}    ${algorithm}
    Wait For Event    node_accepted    algorithm=${algorithm}
    RETURN    ${message}

Should Be Rejected
    [Documentation]    The node must log this reason, and not act.
    [Arguments]    ${topic}    ${message}    ${reason}
    Forget Events
    Publish    ${topic}    ${message}
    ${rejection} =    Wait For Event    node_rejected
    Should Be Equal    ${rejection.reason}    ${reason}
    Should Start With    ${topic}    ${rejection.topic}
    Wait For Mqtt Packet    PUBACK    node=valve
    Event Count Should Be    node_accepted    0

Downgrade Should Be Rejected
    [Documentation]    Signs with the device's own key.
    [Arguments]    ${topic}    ${algorithm}    ${reason}
    ${message} =    Sign Message    ${topic}    hello    ${algorithm}
    Should Be Rejected    ${topic}    ${message}    ${reason}
