using Antmicro.Renode.Peripherals.Bus;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>
/// An alias in which each word stands for one bit (PM0214, section 2.2.5). Unlike Renode's own, it
/// faults where the bit does not exist.
/// </summary>
public sealed class BitBand(Chip chip, uint target) : IDoubleWordPeripheral, IWordPeripheral, IBytePeripheral, IKnownSize
{
    public long Size => 0x200_0000;

    public void Reset() { }

    public uint ReadDoubleWord(long offset) => Exists(offset) ? chip.Bus.ReadDoubleWord(WordOf(offset)) >> BitOf(offset) & 1 : 0;

    public ushort ReadWord(long offset) => (ushort)ReadDoubleWord(offset);

    public byte ReadByte(long offset) => (byte)ReadDoubleWord(offset);

    public void WriteDoubleWord(long offset, uint value)
    {
        if (Exists(offset))
        {
            var others = chip.Bus.ReadDoubleWord(WordOf(offset)) & ~(1u << BitOf(offset));
            chip.Bus.WriteDoubleWord(WordOf(offset), others | (value & 1) << BitOf(offset));
        }
    }

    public void WriteWord(long offset, ushort value) => WriteDoubleWord(offset, value);

    public void WriteByte(long offset, byte value) => WriteDoubleWord(offset, value);

    internal uint WordOf(long offset) => target + ((uint)offset >> 5 & ~3u);

    private static int BitOf(long offset) => (int)(offset >> 2 & 31);

    private bool Exists(long offset)
    {
        var exists = chip.Bus.WhatIsAt(WordOf(offset)) is not null;
        if (!exists)
        {
            chip.Cpu.RaiseBusFault();
        }
        return exists;
    }
}
