*** Settings ***
Documentation    Adaptive selection, on a battery, a temperature and a heap that the node measures.

Resource         node.resource


*** Test Cases ***
Each Class Gets Its Default Level And The Host Verifies It
    [Documentation]    Readings come from the ADC, and the time from SNTP.
    Start Publisher    workload.mix={low = 1, medium = 1, high = 1, critical = 1}    clock.epoch_s=0
    Set Sensor    PA1    1.65 V
    FOR    ${channel}    ${level}    IN    telemetry    44    status    65    alert    87    critical    87
        ${message} =    Wait For Verified Message
        Should Be Equal    ${message.topic}    device/node/${channel}/reading
        Should Be Equal    ${message.algorithm}    ml-dsa-${level}
    END
    VAR    ${reading} =    ${{pqrig.node.message.decode_readings($message.payload, 50)[0]}}
    Should Be True    abs(${reading.adc_counts} - 2048) <= 2
    Should Be True    0 <= 1767225606 - ${reading.timestamp_s} <= 1

A Flat Battery Lowers The Level To The Minimum And No Further
    [Documentation]    The audit log has the state behind each choice.
    Start Publisher    workload.mix={high = 1}    resources.battery_curve_mv=[3000, 4200]
    Set Sensor    battery    3.9 V
    ${entry} =    Wait For Event    node_signing    algorithm=ml-dsa-87
    Should Be True    abs(${entry.e} - 750) < 15 and ${entry.unix_s} > 1767225600
    Set Sensor    battery    3.0 V
    Set Sensor    temperature    85 C
    ${entry} =    Wait For Event    node_signing
    Should Be True    ${entry.r} < 400 and ${entry.t} > 980
    Should Be Equal    ${entry.algorithm}    ml-dsa-65

The Preset Decides What Heat Costs
    [Documentation]    At 85 °C, an industrial node downgrades and one on a battery does not.
    FOR    ${preset}    IN    industrial    battery
        Start Publisher    ${preset}    workload.mix={medium = 1}    selection.preset=${preset}
        Set Sensor    temperature    85 C
    END
    Wait For Event    node_signing    node=industrial    algorithm=ml-dsa-44
    Wait For Event    node_signing    node=battery    algorithm=ml-dsa-65
    Event Count Should Be    node_signing    2

The Topic Map Sets The Class
    [Documentation]    Here telemetry is critical.
    Start Publisher    selection.topics={"device/+/telemetry/#" = "critical"}
    Wait For Event    node_queued    criticality=critical
    Wait For Verified Message    algorithm=ml-dsa-87

Low Memory Means A Lower Level Or A Wait
    [Documentation]    The critical reading waits for ML-DSA-87's workspace, and holds up no other.
    VAR    ${schedule} =    [{after = "0 s", criticality = "critical"}, {after = "1 s", criticality = "high"}]
    Start Node
    ...    workload.start=3 s
    ...    workload.schedule=${schedule}
    ...    resources.reserved_bytes=36000
    ...    resources.reserved_for=6 s
    Wait For Event    node_waiting    seq=0    reason=memory
    ${entry} =    Wait For Event    node_signing    seq=1    algorithm=ml-dsa-65
    Should Be True    ${entry.m} < 1000 and ${entry.r} >= 700
    ${entry} =    Wait For Event    node_signing    seq=0    algorithm=ml-dsa-87
    Should Be True    ${entry.time_s} >= 6
    Wait For Verified Message    algorithm=ml-dsa-87

Sustained Downgrades Raise One Signed Alert
    [Documentation]    It goes to subscribers as well as to the console.
    Start Publisher    workload.mix={medium = 1}    workload.count=4    resources.energy=0    selection.alert_after=2
    Wait For Event    node_downgrades    count=2
    Wait For Mqtt Message    device/node/alert/downgrades    downgrades=2
    Wait For Event    node_finished
    Run For    100 ms
    Message Counts Should Be    verified=5    rejected=0

The Baselines Are Verified Too
    [Documentation]    ECDSA and unsigned messages, at 24 MHz and on the other UART modes.
    Start Publisher    a    selection.policy=ecdsa-p256    board.uart_mode=interrupt    board.modem_baud=460800
    Start Publisher    b    selection.policy=unsigned    board.uart_mode=polled    board.clock=24 MHz
    Wait For Verified Message    b    unsigned
    Wait For Verified Message    a    ecdsa-p256
