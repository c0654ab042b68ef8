namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>The device id and the debug switches (RM0090, section 38.16). Time stands still under a debugger, so they do nothing.</summary>
public sealed class DebugMcu : ChipPeripheral
{
    public DebugMcu(Chip chip) : base(chip, "DBGMCU")
    {
        Define(0x00, "IDCODE", reset: 0x1007_6413);
        Define(0x04, "CR", 0xE7).Retained();
        Define(0x08, "APB1_FZ", 0x06E0_1DFF).Retained();
        Define(0x0C, "APB2_FZ", 0x0007_0003).Retained();
    }
}
