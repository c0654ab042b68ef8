using System.Linq;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>Chooses the memory at address 0 and the port behind each EXTI line (RM0090, chapter 9).</summary>
public sealed class Syscfg : ChipPeripheral
{
    public Syscfg(Chip chip) : base(chip, "SYSCFG")
    {
        remap = Define(0x00, "MEMRMP", 3).AfterWrite(Remap);
        Define(0x04, "PMC", 1u << 23);
        linePorts = [.. Enumerable.Range(0, 4).Select(index => Define(0x08 + 4 * index, $"EXTICR{index + 1}", 0xFFFF))];
        compensation = Define(0x20, "CMPCR", 1).AfterWrite(() => compensation!.Set(1u << 8, compensation.Has(1)));
    }

    internal char PortOfLine(int line) => (char)('A' + linePorts[line / 4].Field(4 * (line % 4), 4));

    protected override void AfterReset() => Remap();

    private void Remap()
    {
        if (remap.Value is 1 or 2)
        {
            Chip.NoteUnmodelled($"{remap.Name}.MEM_MODE={remap.Value}");
        }
        Chip.Cpu.Defer(() => Chip.MemoryMap.PutSramAtZero(remap.Value == 3));
    }

    private readonly Register remap, compensation;
    private readonly Register[] linePorts;
}
