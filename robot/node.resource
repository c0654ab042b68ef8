*** Settings ***
Documentation    What the suites of the reference node share.

Library          pqrig.keywords.Pqrig


*** Keywords ***
Start Publisher
    [Documentation]    By default it takes a reading every second, from when it is online.
    [Arguments]    ${name}=node    &{settings}
    VAR    &{all} =    workload.start=3 s    workload.period=1 s    &{settings}
    Start Node    ${name}    &{all}

Start Light Publisher
    [Documentation]    It uses the MAC, for tests in which the algorithm plays no part.
    [Arguments]    ${name}=node    &{settings}
    Start Publisher    ${name}    selection.hybrid=true    &{settings}

Start Light Subscriber
    [Documentation]    It accepts the MAC from every publisher started before it.
    [Arguments]    ${name}=valve    &{settings}
    Start Node    ${name}    role=subscriber    accept.allow={"device/#" = ["hmac-sha256"]}    &{settings}

Each Reading Should Arrive Once
    [Documentation]    Waits for the workload to end, and checks the subscriber on the host.
    [Arguments]    ${count}    ${timeout}=3 min
    Wait For Event    node_finished    readings=${count}    timeout=${timeout}
    Run For    100 ms
    Message Counts Should Be    verified=${count}    lost=0    pending=0
