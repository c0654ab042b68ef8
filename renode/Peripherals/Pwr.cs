namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>The power controller's registers (RM0090, section 5.4). The chip changes mode.</summary>
public sealed class Pwr : ChipPeripheral
{
    public Pwr(Chip chip) : base(chip, "PWR")
    {
        control = Define(0x00, "CR", 0x43F3, 0x4000).OnWrite(WriteControl);
        status = Define(0x04, "CSR", WakeUpPinEnable | BackupRegulator, RegulatorReady).Retained().OnWrite(WriteStatus);
    }

    internal bool UsesLowPowerRegulator => control.Has(1u << 0);

    internal bool SelectsStandby => control.Has(1u << 1);

    internal bool PowersFlashDown => control.Has(1u << 9);

    /// <summary>VOS chooses the regulator's scale (RM0090, section 3.5.1).</summary>
    internal int CoreLimitMhz => control.Has(1u << 14) ? 168 : 144;

    internal bool BackupRegulatorOn => status.Has(BackupRegulator);

    internal bool AllowsBackupWrite(string target)
    {
        if (!control.Has(BackupWritable))
        {
            Chip.Warn($"a write to {target} was ignored, because the backup domain is protected; set DBP in PWR_CR first");
        }
        return control.Has(BackupWritable);
    }

    /// <summary>WUF follows the rising edge of all wake-up sources together, so one that stays high masks the rest.</summary>
    internal void RefreshWakeUp()
    {
        var pin = Chip.Pin("PA0");
        pin.IsWakeUpInput = status.Has(WakeUpPinEnable);
        var active = (pin.IsWakeUpInput && pin.Level == true) || Chip.Find<Rtc>() is { RequestsWakeUp: true };
        if (active && !wakeUpActive)
        {
            status.Value |= WokeUp;
            Chip.WakeFromStandby();
        }
        wakeUpActive = active;
    }

    internal void EnterStandby()
    {
        status.Value |= WasInStandby;
        if (status.Has(WokeUp))
        {
            Chip.WakeFromStandby();
        }
    }

    internal void NoteReset(ResetCause cause)
    {
        status.Value &= ~(WokeUp | WakeUpPinEnable | (cause == ResetCause.PowerOn ? WasInStandby : 0));
        RefreshWakeUp();
    }

    internal void LoseBackupRegulator() => status.Value &= ~(BackupRegulator | BackupRegulatorReady);

    internal void CompareSupply()
    {
        var thresholds = status.Has(SupplyLow) ? RisingVolts : FallingVolts;
        var low = control.Has(DetectorOn) && Chip.Analog.SupplyVolts < thresholds[control.Field(5, 3)];
        status.Set(SupplyLow, low);
        Chip.Find<Exti>().SetLine(Exti.SupplyLine, low);
    }

    protected override void AfterReset() => CompareSupply();

    private void WriteControl(uint value)
    {
        control.Store(value);
        // CWUF and CSBF lie two bits above the flags that they clear.
        status.Value &= ~(value >> 2 & (WokeUp | WasInStandby));
        CompareSupply();
        Chip.ReportState();
    }

    private void WriteStatus(uint value)
    {
        var changesRegulator = ((value ^ status.Value) & BackupRegulator) != 0;
        status.Store(value, locked: changesRegulator && !AllowsBackupWrite("BRE in PWR_CSR") ? BackupRegulator : 0);
        status.Set(BackupRegulatorReady, BackupRegulatorOn);
        RefreshWakeUp();
        Chip.ReportState();
    }

    private const uint DetectorOn = 1u << 4, BackupWritable = 1u << 8;
    private const uint WokeUp = 1, WasInStandby = 1u << 1, SupplyLow = 1u << 2, BackupRegulatorReady = 1u << 3;
    private const uint WakeUpPinEnable = 1u << 8, BackupRegulator = 1u << 9, RegulatorReady = 1u << 14;

    // The detector's typical thresholds (DS8626, table 19). RM0090's round figures are up to 0.14 V lower.
    private static readonly double[] FallingVolts = [2.04, 2.19, 2.35, 2.51, 2.66, 2.84, 2.93, 3.03];
    private static readonly double[] RisingVolts = [2.14, 2.30, 2.45, 2.60, 2.76, 2.93, 3.03, 3.14];

    private readonly Register control, status;
    private bool wakeUpActive;
}
