*** Settings ***
Documentation    The energy model observes an emulated node, and feeds back into it.

Library          pqrig.keywords.Pqrig


*** Test Cases ***
A Sleeping Node Draws What Its Datasheets Say
    [Documentation]    Stop mode, deep sleep, the regulator, the divider and self-discharge.
    Start Node    meter    power.duty_cycle=deep-sleep    workload.start=10 s    workload.period=1 h
    Wait For Verified Message    meter    timeout=20 s
    Run For    1 s
    Start Energy Measurement
    Run For    1 min
    ${amperes} =    Mean Current Should Be Below    400 uA
    Should Be True    ${amperes} > 300e-6
    Energy Should Be Below    1 mJ    state=mcu.run

A Message Is Billed For The Join That It Causes
    [Documentation]    That is about 2 s at 130 mA.
    Start Node    meter    power.duty_cycle=deep-sleep    workload.start=10 s    workload.period=1 h
    Wait For Event    node_delivered    timeout=20 s
    Energy Per Message Should Be Below    1.5 J    algorithm=ml-dsa-44
    Run Keyword And Expect Error    A message took *, not below 0.5 J.
    ...    Energy Per Message Should Be Below    0.5 J
    Supply Should Have Held

A Watched Function Is Billed
    [Documentation]    Signing takes tens of milliseconds at about 170 mW.
    Start Node    meter    workload.start=3 s    board.watch_functions=mldsa44_signature_internal
    Wait For Verified Message    meter
    ${joules} =    Function Energy Should Be Below    mldsa44_signature_internal    50 mJ
    Should Be True    ${joules} > 1e-3

A Draining Battery Lowers The Level
    [Documentation]    Below 40%, the firmware signs the medium class with ML-DSA-44, not -65.
    Start Node    meter    workload.start=3 s    workload.period=3 s    workload.mix={medium=1}
    ...    battery.capacity=1 mAh    battery.charge=60%
    ${before} =    Wait For Event    node_signing    algorithm=ml-dsa-65
    ${after} =    Wait For Event    node_signing    algorithm=ml-dsa-44    timeout=30 s
    Should Be True    ${before.e} > 400 > ${after.e}

A Wi-Fi Peak Browns Out A Part-Full Cell
    [Documentation]    The node loses power before its message leaves, and a new cell revives it.
    Start Node    meter    workload.start=3 s    battery.cell=li-socl2    battery.charge=10%
    ${failure} =    Wait For Event    brown_out
    Should Be True    ${failure.time_s} < 1 and ${failure.charge} > 0.09
    Run Keyword And Expect Error    meter browned out at *    Supply Should Have Held
    Set Battery Charge    100%
    Wait For Verified Message    meter

Battery Life Can Be Asserted
    [Documentation]    Under the paper's assumptions, fixed ML-DSA-87 lasts 4,183 days.
    Battery Life Should Be Above    5000    security    assumptions=paper
    Run Keyword And Expect Error    The battery lasts 4,183.1 days, not over 5000.
    ...    Battery Life Should Be Above    5000    security    assumptions=paper    policy=ml-dsa-87
