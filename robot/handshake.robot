*** Settings ***
Documentation    The firmware authenticates its broker, and each way of cheating is refused.

Library          pqrig.keywords.Pqrig


*** Test Cases ***
Both Methods Carry Signed Messages
    [Documentation]    The host's verifier reads them from the Mosquitto behind the front.
    Start Nodes
    FOR    ${node}    IN    signature    kem
        Wait For Verified Message    ${node}
        Event Count Should Be    channel_opened    1    client=${node}    method=${node}    level=3
    END

A Wrong CA Is Refused
    [Documentation]    Its name and scheme are those of the root that the nodes trust.
    Start Nodes    front.misissued=wrong-ca
    Both Nodes Should Refuse    untrusted

An Expired Certificate Is Refused
    [Documentation]    A channel ends with its certificate, and no new one opens.
    Start Nodes    front.validity=30 s
    Run For    29 s
    Event Count Should Be    node_secured    2
    Forget Events
    Both Nodes Should Refuse    expired

A Certificate Issued By A Sensor Is Refused
    [Documentation]    Every signature in the chain is sound.
    Start Nodes    front.misissued=issued-by-sensor
    Both Nodes Should Refuse    not-an-issuer

A Changed Handshake Message Is Refused
    [Documentation]    Each try meets another change, until one gets through.
    Start Nodes
    FOR    ${frame}    ${direction}    ${by_signature}    ${by_kem}    IN
    ...    BROKER_HELLO    from_broker    bad-signature    bad-finished
    ...    CERTIFICATE    from_broker    untrusted    untrusted
    ...    KEY_EXCHANGE    to_broker    bad-finished    bad-finished
    ...    FINISHED    from_broker    bad-finished    bad-finished
        Tamper With Channel    change    ${frame}    ${direction}    signature
        Tamper With Channel    change    ${frame}    ${direction}    kem
        Wait For Event    node_refused    node=signature    reason=${by_signature}
        Wait For Event    node_refused    node=kem    reason=${by_kem}
    END
    Event Count Should Be    node_secured    0
    Wait For Verified Message    signature

A Replayed Handshake Message Is Refused
    [Documentation]    A recorded proof is of no use on the next connection.
    Start Nodes
    Wait For Verified Message    signature
    Wait For Verified Message    kem
    Tamper With Channel    replay    SIGNATURE    from_broker    signature
    Tamper With Channel    replay    FINISHED    from_broker    kem
    Restart Broker
    Wait For Event    node_refused    node=signature    reason=bad-signature    by_peer=false
    Wait For Event    node_refused    node=kem    reason=bad-finished    by_peer=false

A Changed Or Replayed Record Is Refused By Either End
    [Documentation]    The message goes again on a new channel, so none is lost.
    Start Testbed    front.required=true
    Start Channel Node    kem    1
    FOR    ${how}    IN    change    replay
        Wait For Event    node_delivered
        Tamper With Channel    ${how}    RECORD    to_broker
        Wait For Event    channel_refused    reason=bad-record    by_peer=false
        Wait For Event    node_delivered
        Tamper With Channel    ${how}    RECORD    from_broker
        Wait For Event    node_refused    reason=bad-record    by_peer=false
    END
    Wait For Event    node_delivered
    Message Counts Should Be    verified=>= 4    rejected=0    lost=0

A Downgrade On The Way Is Refused
    [Documentation]    The front allows level 1, so only the node can tell.
    Start Nodes
    Tamper With Channel    downgrade    CLIENT_HELLO    node=signature
    Tamper With Channel    downgrade    BROKER_HELLO    from_broker    kem
    Both Nodes Should Refuse    downgrade

The Front Refuses Less Than It Demands
    [Documentation]    A lower level, another method, and plain MQTT.
    Start Testbed    front.min_level=3    front.methods=["kem"]    front.required=true
    Start Channel Node    kem    1
    Start Channel Node    signature    3
    Start Node    plain    workload.start=2 s
    FOR    ${node}    IN    kem    signature    plain
        Wait For Event    channel_refused    peer=${node}    reason=downgrade    by_peer=false
        Forget Events
    END
    Message Counts Should Be    published=0


*** Keywords ***
Start Nodes
    [Documentation]    Starts a front and one node for each method, which is also its name.
    [Arguments]    &{front}
    Start Testbed    front.required=true    &{front}
    Start Channel Node    signature    3
    Start Channel Node    kem    3

Start Channel Node
    [Documentation]    It tries again every second, and has a reading every three.
    [Arguments]    ${method}    ${level}
    Start Node    ${method}    channel.method=${method}    channel.level=${level}
    ...    workload.start=3 s    workload.period=3 s    mqtt.max_backoff=1 s    board.modem_baud=921600

Both Nodes Should Refuse
    [Documentation]    They tell the front why, and get no channel.
    [Arguments]    ${reason}
    FOR    ${node}    IN    signature    kem
        Wait For Event    node_refused    node=${node}    reason=${reason}    by_peer=false
    END
    Wait For Event    channel_refused    reason=${reason}    by_peer=true
    Event Count Should Be    node_secured    0
