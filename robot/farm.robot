*** Settings ***
Documentation    Sensors, gateways and a server authenticate each other, and refuse everyone else.

Library          pqrig.keywords.Pqrig


*** Test Cases ***
Readings Reach The Server And Forged Aggregates Do Not
    [Documentation]    The forger is on the server's own broker, behind the front.
    Start Farm    2
    ${signed} =    Wait For Event    aggregate_signed    algorithm=falcon-512    readings=2
    Should Be True    ${signed.size_bytes} < 1000
    Wait For Event    aggregate_verdict    reason=None    readings=2
    FOR    ${how}    ${reason}    IN
    ...    change    bad-signature
    ...    impersonate    bad-signature
    ...    stranger    unknown-gateway
    ...    replay    duplicate
        Forge Aggregate    ${how}
        Wait For Event    aggregate_verdict    reason=${reason}    readings=0
    END
    Message Counts Should Be    verified=2    unsolicited=0
    Wait For Event    aggregate_verdict    reason=None    readings=2    timeout=10 s

A Gateway Passes On No Reading That It Cannot Verify
    [Documentation]    Neither a changed one, nor one from a sensor that it does not know.
    Start Farm    2    farm.aggregate_within=1 s
    Flip Bit In Next Message    node=sensor-1-1    bit=200
    Wait For Rejected Message    bad-signature    sensor-1-1
    Wait For Event    aggregate_verdict    reason=None    readings=1
    ${message} =    Sign Message    device/stranger/telemetry/reading    wet    ml-dsa-44
    Publish    device/stranger/telemetry/reading    ${message}    broker=gateway-1
    Wait For Rejected Message    unknown-key

A Gateway Admits Only Its Own Sensors
    [Documentation]    One is unknown, and three have flawed certificates.
    Start Farm    5    farm.aggregate_within=1 s
    ...    farm.misissued.sensor-1-1=unregistered    farm.misissued.sensor-1-2=wrong-ca
    ...    farm.misissued.sensor-1-3=expired    farm.misissued.sensor-1-4=issued-by-sensor
    FOR    ${sensor}    ${reason}    IN
    ...    sensor-1-1    unknown-peer
    ...    sensor-1-2    untrusted
    ...    sensor-1-3    expired
    ...    sensor-1-4    untrusted
        Wait For Event    node_refused    node=${sensor}    reason=${reason}    by_peer=true
    END
    Wait For Verified Message    sensor-1-5
    Event Count Should Be    channel_opened    1    node=gateway-1

Sensor And Server Both Refuse A Flawed Gateway
    [Documentation]    The MCU verifies the Falcon signatures of the gateway's chain.
    Start Farm    1    farm.gateways=3    farm.misissued.gateway-1=wrong-ca
    ...    farm.misissued.gateway-2=expired    farm.misissued.gateway-3=issued-by-sensor
    FOR    ${field}    ${reason}    IN    1    untrusted    2    expired    3    not-an-issuer
        Wait For Event    node_refused    node=sensor-${field}-1    reason=${reason}    by_peer=false
        Event Count Should Be    channel_refused    >= 1    node=server    peer=gateway-${field}    reason=${reason}
    END
    Event Count Should Be    channel_opened    0

A Gateway Refuses A Server Under A Wrong CA
    [Documentation]    So the server gets none of the readings.
    Start Farm    1    farm.misissued.server=wrong-ca
    Wait For Event    channel_refused    node=gateway-1    peer=server    reason=untrusted    by_peer=false
    Run For    6 s
    Message Counts Should Be    published=1    verified=0

Every Layer Is Renewed And A Sensor Keeps Its Certificate Over A Power Cut
    [Documentation]    By then the certificates with which all three began have expired.
    Start Farm    1    farm.validity.server=45 s    farm.validity.gateway=40 s    farm.validity.sensor=36 s
    FOR    ${issuer}    IN    gateway-1    server    root
        Wait For Event    certificate_renewed    node=${issuer}    timeout=40 s
    END
    Wait For Event    node_renewed
    Run For    16 s
    Message Counts Should Be    verified=5    lost=0
    Cut Power    duration=1 s
    Forget Events
    Wait For Event    node_secured
    Wait For Verified Message

Without Renewal A Sensor Is Shut Out
    [Documentation]    Its channel ends with its certificate.
    Start Farm    1    farm.validity.sensor=30 s    farm.renew=false
    ${refused} =    Wait For Event    node_refused    reason=expired    by_peer=true    timeout=40 s
    Should Be True    ${refused.time_s} > 30

The Largest Schemes Fit The MCU
    [Documentation]    The sensor verifies ML-DSA-87 and Falcon-1024, and signs with ML-DSA-87.
    Start Farm    1    farm.schemes.root=ml-dsa-87    farm.schemes.server=falcon-1024
    ...    farm.schemes.gateway=ml-dsa-87    farm.schemes.sensor=ml-dsa-87
    Wait For Event    channel_opened    client=sensor-1-1    level=5
    Wait For Event    aggregate_signed    algorithm=ml-dsa-87
    Wait For Verified Message


*** Keywords ***
Start Farm
    [Documentation]    Starts one gateway whose sensors report every ten seconds.
    [Arguments]    ${sensors}    &{settings}
    Start Testbed    farm.gateways=1    farm.sensors_per_gateway=${sensors}    farm.report_every=10 s
    ...    farm.sensor.workload.start=3 s    farm.sensor.board.modem_baud=921600    &{settings}
