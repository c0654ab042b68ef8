namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>The option bytes, laid out as in FLASH_OPTCR (RM0090, section 3.7).</summary>
internal readonly record struct FlashOptions(uint Bits)
{
    public const uint Mask = 0x0FFF_FFEC;

    public static FlashOptions Factory => new(0x0FFF_AAEC);

    public bool StartsWatchdog => (Bits & 1u << 5) == 0;

    public int ReadProtectionLevel => (byte)(Bits >> 8) switch { 0xAA => 0, 0xCC => 2, _ => 1 };

    public bool ResetsOnEntering(PowerMode mode) => (Bits & 1u << (mode == PowerMode.Stop ? 6 : 7)) == 0;

    public bool Protects(int sector) => (Bits >> (16 + sector) & 1) == 0;
}
