using System.Linq;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>A DMA controller (RM0090, chapter 10): eight streams, their flags and their requests.</summary>
public sealed partial class Dma : ChipPeripheral
{
    public Dma(Chip chip, PeripheralDescription part) : base(chip, part)
    {
        flags = [Define(0x00, "LISR"), Define(0x04, "HISR")];
        Define(0x08, "LIFCR").OnWrite(value => ClearFlags(0, value));
        Define(0x0C, "HIFCR").OnWrite(value => ClearFlags(1, value));
        var requests = (
            from peripheral in chip.Description.Peripherals
            from signal in peripheral.Dma
            from route in signal.Value
            where route.Controller == Name
            select (route, Request: chip.DmaRequest(peripheral.Name, signal.Key))).ToLookup(entry => (entry.route.Stream, entry.route.Channel), entry => entry.Request);
        streams = [.. Enumerable.Range(0, 8).Select(index => new Stream(this, index, [.. Enumerable.Range(0, 8).Select(channel => requests[(index, channel)].ToArray())]))];
    }

    protected override void AfterReset() => UpdateStreams();

    protected override void AfterClockChange() => UpdateStreams();

    private void ClearFlags(int half, uint value)
    {
        flags[half].Value &= ~value;
        UpdateStreams();
    }

    private void UpdateStreams()
    {
        foreach (var stream in streams)
        {
            stream.Update();
        }
    }

    /// <summary>A copy moves its data at its end, so the cycle model is told which RAMs it keeps busy meanwhile.</summary>
    private void AnnounceCopies()
    {
        var addresses = streams.SelectMany(stream => stream.CopiedAddresses).ToArray();
        foreach (var memory in Chip.Description.Memories.Where(memory => memory.Kind == "sram"))
        {
            Chip.Cpu.Timing.Configure($"{memory.Name}.is_copied", addresses.Any(memory.Contains) ? 1u : 0u);
        }
    }

    /// <summary>Neither controller reaches CCM or the bit-band aliases, and DMA1's peripheral port only APB1.</summary>
    private bool Reaches(uint address, bool peripheralPort, bool writing)
    {
        if (peripheralPort && Name == "DMA1" && !Chip.Description.Buses[0].Contains(address))
        {
            return false;
        }
        return Chip.Cpu.CoreBus.PeripheralAt(address) switch
        {
            null => Chip.Cpu.CoreBus.Absorbs?.Invoke(address) == true,
            BitBand => false,
            Flash or SystemMemory => !writing,
            _ => address < CorePeripherals && Chip.Description.MemoryAt(address)?.Kind != "ccm",
        };
    }

    private const uint ExternalMemory = 0x6000_0000, CorePeripherals = 0xE000_0000;

    private readonly Register[] flags;
    private readonly Stream[] streams;
}
