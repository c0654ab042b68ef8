*** Settings ***
Documentation    Keys made on the device, their protection, and their rotation.

Resource         node.resource


*** Variables ***
${OPTION_BYTES}    0x40023C14
${KEYS_B}          0x080E0000


*** Test Cases ***
A Device Makes Its Own Keys And Leaves No Secret In RAM
    [Documentation]    The host takes the public keys from the console.
    Start Publisher    keys.source=device    workload.start=6 s    workload.mix={low = 1, medium = 1, high = 1}
    Wait For Event    node_keys    key_id=1    state=activated
    Wait For Verified Message    algorithm=ml-dsa-87    timeout=10 s
    Event Count Should Be    node_public_key    4
    ${keys} =    Read Memory    ${KEYS_B}    17600
    ${ram} =    Read Memory    0x20000000    131072
    # In each ML-DSA key, the signing seed and the start of s1; then ECDSA's key and the MAC's.
    FOR    ${offset}    IN    59    155    3936    4032    9925    10021    17386    17487
        Should Be True    len(set($keys[${offset}:][:16])) > 4
        Should Be True    $keys[${offset}:][:16] not in $ram
    END

Read Protection Is Set When The Record Asks For It
    [Documentation]    Test keys leave it off.
    Start Publisher    open
    Start Publisher    locked    keys.read_protection=true
    Wait For Event    node_memory    node=locked
    Wait For Event    node_boot    node=open    test_keys=true
    FOR    ${node}    ${level}    IN    open    0xAA    locked    0x55
        ${options} =    Read Integer    ${OPTION_BYTES}    node=${node}
        Should Be True    ${options} // 256 % 256 == ${level}
    END

Subscribers Follow A Rotation
    [Documentation]    The old key signs during the overlap, and is refused a window after it.
    Start Publisher    keys.rotate_every=25 s    keys.overlap=10 s    workload.start=33 s    workload.period=5 s
    Start Node    valve    role=subscriber    accept.window=8 s
    Wait For Event    node_learnt    key_id=2    algorithm=ml-dsa-87    timeout=40 s
    Wait For Event    node_accepted    key_id=1    algorithm=ml-dsa-44
    Wait For Event    node_accepted    key_id=2    algorithm=ml-dsa-44
    Cut Power    valve    1 s
    Wait For Event    node_accepted    key_id=2    algorithm=ml-dsa-44    timeout=15 s
    Publish Signed    device/node/telemetry/reading    stolen    ml-dsa-44
    Wait For Event    node_rejected    reason=retired-key
    Message Counts Should Be    lost=0

A Rotation Delayed By An Outage Loses No Message
    [Documentation]    The overlap and the window have both passed when the keys are announced.
    Start Publisher
    ...    keys.rotate_every=60 s
    ...    keys.overlap=1 s
    ...    accept.window=20 s
    ...    outbox.max_age=19 s
    ...    mqtt.max_backoff=1 s
    ...    workload.start=90 s
    ...    workload.period=500 ms
    ...    workload.count=8
    Run For    50 s
    Restart Broker    downtime=40 s
    Wait For Event    node_keys    key_id=2    state=activated    timeout=1 min
    Wait For Event    node_finished
    Run For    100 ms
    Message Counts Should Be    verified=12    rejected=0

A Power Cut During A Rotation Leaves A Key That Subscribers Know
    [Documentation]    In the first erase, among the keys, in the checksum and in the last erase.
    ...    tests/firmware/test_power_cuts.py does the same at every one of the 4,391 operations.
    [Template]    Cut Power In Rotation At
    1    1
    2000    1
    4390    1
    4391    2


*** Keywords ***
Cut Power In Rotation At
    [Documentation]    The first reading after the cut must be signed with ``key_id``.
    [Arguments]    ${operation}    ${key_id}
    Start Testbed
    Start Publisher    keys.rotate_every=20 s    keys.overlap=0 s    workload.count=1
    Wait For Event    node_finished
    Cut Power In Flash Operation    ${operation}    1 s
    Run For    1 s
    Forget Events
    Wait For Event    node_boot    cause=power-on    timeout=40 s
    Forget Events
    Wait For Event    node_signed    key_id=${key_id}    algorithm=ml-dsa-44
    Wait For Verified Message    algorithm=ml-dsa-44
