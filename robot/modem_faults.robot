*** Settings ***
Documentation    Every fault of the modem strikes the reference firmware, which then delivers again.

Library          pqrig.keywords.Pqrig

Test Template    The Node Recovers From


*** Test Cases ***
Fragments    fragment    duration=6 s
Data Before The Prompt    ipd-before-prompt    count=1
Data Before Recv    ipd-before-recv    count=1
Data Before Send Ok    ipd-before-send-ok    count=1
Data Anywhere    ipd-during-send    count=1
A Failed Send    send-fail    count=1
An Unconfirmed Send    no-send-ok    count=1
A Busy Modem    busy
A Hang    hang
A Reboot    reboot
A Lost Access Point    access-point-loss    duration=6 s
A Closing Peer    peer-close
A Close Behind Data    close-unread    count=1


*** Keywords ***
The Node Recovers From
    [Documentation]    Data arrives unasked just before a send, for the faults that need some.
    [Arguments]    ${fault}    &{options}
    Start Node
    ...    meter
    ...    role=both
    ...    accept.subscribe=["to/meter"]
    ...    selection.policy=hmac-sha256
    ...    workload.start=3 s
    ...    workload.period=900 ms
    Wait For Event    node_delivered
    Inject Modem Fault    ${fault}    &{options}
    Publish    to/meter    hello
    Wait For Event    modem_fault    name=${fault}
    Run For    1 s
    Forget Events
    Wait For Event    node_delivered    timeout=60 s
    Wait For Verified Message    meter    timeout=60 s
    Message Counts Should Be    lost=0
