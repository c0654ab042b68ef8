*** Settings ***
Documentation    The cheaper modes: aggregation, skipping unchanged values, and the MAC.

Resource         node.resource


*** Test Cases ***
Several Readings Share A Signature
    [Documentation]    The last, incomplete batch goes when the workload ends.
    Start Publisher    workload.count=7    workload.period=200 ms    economy.aggregate_count=5
    FOR    ${expected}    IN    [0, 1, 2, 3, 4]    [5, 6]
        ${message} =    Wait For Verified Message
        Should Be True
        ...    [r.sequence for r in pqrig.node.message.decode_readings($message.payload, 50)] == ${expected}
    END
    Event Count Should Be    node_signed    2

A Time Limit Ends A Batch
    [Documentation]    It counts from the first reading in it.
    Start Light Publisher    economy.aggregate_count=10    economy.aggregate_within=2500 ms
    ${queued} =    Wait For Event    node_queued    payload_bytes=150
    Should Be True    5.5 <= ${queued.time_s} < 5.52

An Alert Does Not Wait For A Batch
    [Documentation]    Only the low class is aggregated.
    Start Publisher    economy.aggregate_count=10    workload.mix={low = 1, high = 1}
    Wait For Event    node_held    seq=0    reason=aggregated
    Wait For Event    node_delivered    seq=1

Unchanged Values Are Skipped Until The Heartbeat
    [Documentation]    A change within the dead band is no change.
    Start Light Publisher    economy.skip_unchanged=true    economy.deadband_counts=20    economy.heartbeat=3500 ms
    Set Sensor    PA1    1 V
    Wait For Event    node_delivered    seq=0
    Set Sensor    PA1    1.01 V
    Wait For Event    node_held    seq=1    reason=unchanged
    Set Sensor    PA1    1.1 V
    Wait For Event    node_delivered    seq=2
    Wait For Event    node_delivered    seq=6
    Event Count Should Be    node_queued    3

Hybrid Mode Signs All But Routine Telemetry
    [Documentation]    Both subscribers, on the host and on an MCU, take both kinds.
    Start Light Publisher    workload.mix={low = 1, medium = 1}    workload.start=4 s
    Start Light Subscriber
    FOR    ${algorithm}    IN    hmac-sha256    ml-dsa-65
        Wait For Verified Message    algorithm=${algorithm}
        Wait For Event    node_accepted    algorithm=${algorithm}
    END
