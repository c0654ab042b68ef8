using System.Collections.Generic;
using System.Globalization;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>
/// A peripheral that the chip has and we do not model. Its registers keep what is written, and each
/// one that is used is reported by name.
/// </summary>
public sealed class Unmodelled(Chip chip, string name, long size = 0x400) : ChipPeripheral(chip, name, gateName: "")
{
    public override long Size => size;

    protected override Register DefineOnDemand(long offset)
    {
        var known = NameAt(offset);
        var register = Define(offset, known ?? $"0x{offset:X3}", uint.MaxValue);
        Chip.NoteUnmodelled(known is null ? $"{Name} (other registers)" : register.Name);
        // Drivers wait for these at start-up. They read as if nothing were plugged in.
        return (Family, known) switch
        {
            ("OTG", "GRSTCTL") => register.OnRead(() => BusIdle, repeatable: true),
            ("OTG", "GINTSTS") => register.OnRead(() => RegisterAt(0x0C)!.Field(ForceHostBit, 1), repeatable: true),
            ("CAN", "MSR") => register.OnRead(() => RegisterAt(0x00)!.Value & InitAndSleep, repeatable: true),
            ("ETH", "DMABMR") => register.OnRead(() => register.Value & ~SoftwareReset, repeatable: true),
            _ => register,
        };
    }

    private string Family => Name.Split('_')[0].TrimEnd('1', '2');

    private string? NameAt(long offset)
    {
        var next = 0L;
        foreach (var word in Maps.GetValueOrDefault(Family, "").Split(' '))
        {
            if (word.StartsWith('@'))
            {
                next = long.Parse(word[1..], NumberStyles.HexNumber, CultureInfo.InvariantCulture);
            }
            else if (word != "" && (next += 4) == offset + 4)
            {
                return word;
            }
        }
        return null;
    }

    private const uint BusIdle = 1u << 31, InitAndSleep = 3, SoftwareReset = 1;
    private const int ForceHostBit = 29;

    // Register names, a word apart; @ moves to an offset.
    private static readonly Dictionary<string, string> Maps = new()
    {
        ["CAN"] = "MCR MSR TSR RF0R RF1R IER ESR BTR @180 TI0R TDT0R TDL0R TDH0R TI1R TDT1R TDL1R TDH1R TI2R TDT2R TDL2R TDH2R "
            + "RI0R RDT0R RDL0R RDH0R RI1R RDT1R RDL1R RDH1R @200 FMR FM1R @20C FS1R @214 FFA1R @21C FA1R @240 F0R1 F0R2",
        ["DAC"] = "CR SWTRIGR DHR12R1 DHR12L1 DHR8R1 DHR12R2 DHR12L2 DHR8R2 DHR12RD DHR12LD DHR8RD DOR1 DOR2 SR",
        ["DCMI"] = "CR SR RIS IER MIS ICR ESCR ESUR CWSTRT CWSIZE DR",
        ["ETH"] = "MACCR MACFFR MACHTHR MACHTLR MACMIIAR MACMIIDR MACFCR MACVLANTR @38 MACSR MACIMR MACA0HR MACA0LR "
            + "@1000 DMABMR DMATPDR DMARPDR DMARDLAR DMATDLAR DMASR DMAOMR DMAIER",
        ["FPB"] = "CTRL REMAP",
        ["FSMC"] = "BCR1 BTR1 BCR2 BTR2 BCR3 BTR3 BCR4 BTR4 @60 PCR2 SR2 PMEM2 PATT2 @104 BWTR1 @10C BWTR2 @114 BWTR3 @11C BWTR4",
        ["I2S2ext"] = "CR1 CR2 SR DR CRCPR RXCRCR TXCRCR I2SCFGR I2SPR",
        ["I2S3ext"] = "CR1 CR2 SR DR CRCPR RXCRCR TXCRCR I2SCFGR I2SPR",
        ["ITM"] = "STIM0 STIM1 @E00 TER @E40 TPR @E80 TCR @FB0 LAR",
        ["OTG"] = "GOTGCTL GOTGINT GAHBCFG GUSBCFG GRSTCTL GINTSTS GINTMSK GRXSTSR GRXSTSP GRXFSIZ DIEPTXF0 HNPTXSTS @38 GCCFG CID "
            + "@100 HPTXFSIZ @400 HCFG HFIR HFNUM @414 HAINT HAINTMSK @440 HPRT @800 DCFG DCTL DSTS @810 DIEPMSK DOEPMSK DAINT DAINTMSK @E00 PCGCCTL",
        ["SDIO"] = "POWER CLKCR ARG CMD RESPCMD RESP1 RESP2 RESP3 RESP4 DTIMER DLEN DCTRL DCOUNT STA ICR MASK @48 FIFOCNT @80 FIFO",
        ["TPIU"] = "SSPSR CSPSR @10 ACPR @F0 SPPR @300 FFSR FFCR",
    };
}
