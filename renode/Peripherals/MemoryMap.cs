namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>
/// What the translator has and Renode's bus does not offer: memory that is read directly but
/// written through the bus, and an alias that can be moved.
/// </summary>
internal sealed unsafe class MemoryMap(TimedCortexM cpu)
{
    public const uint CcmStart = 0x1000_0000, SramStart = 0x2000_0000, Sram2Start = 0x2001_C000;

    public void ProtectFlash()
    {
        Map(Flash.Start, FlashBytes, Flash.Start | ReadOnly);
        Map(0, FlashBytes, Flash.Start | ReadOnly);
    }

    public void PutSramAtZero(bool wanted)
    {
        if (wanted != sramAtZero)
        {
            sramAtZero = wanted;
            Map(0, Sram2Start - SramStart, wanted ? SramStart : Flash.Start | ReadOnly);
            cpu.SetSramAtZero(wanted);
            cpu.Translator.ForgetBlocks();
        }
    }

    private void Map(ulong start, ulong size, ulong target)
    {
        var register = (delegate* unmanaged<ulong, ulong, ulong, ulong, byte, void>)cpu.Translator.Export("cpu_register_physical_memory_log");
        register(start, size, target, 0, 0);
    }

    private const uint FlashBytes = 0x10_0000;
    private const uint ReadOnly = 8; // tlib's IO_MEM_ROM

    private bool sramAtZero;
}
