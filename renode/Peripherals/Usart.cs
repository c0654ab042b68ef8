using System;
using System.Numerics;
using System.Text.Json.Nodes;
using Antmicro.Renode.Peripherals.UART;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>
/// An asynchronous USART (RM0090, chapter 30): its registers and its transmitter. A byte takes its
/// wire time, and is reported once its stop bit has left.
/// </summary>
public sealed partial class Usart : ChipPeripheral, IUART, ILinkTarget
{
    public Usart(Chip chip, PeripheralDescription part) : base(chip, part)
    {
        port = Name.ToLowerInvariant();
        (transmitPins, receivePins) = (Signal("TX"), Signal("RX"));
        txRequest = DmaRequest("TX");
        rxRequest = DmaRequest("RX");
        frameSent = chip.Cpu.Time.CreateAlarm(FinishSending);
        receiverDue = chip.Cpu.Time.CreateAlarm(Listen);

        status = Define(0x00, "SR", reset: TxEmpty | TxComplete)
            .OnRead(() => statusSeen = status!.Value, repeatable: true)
            .OnWrite(value => status!.Value &= value | ~(RxNotEmpty | TxComplete | CtsChanged))
            .AfterWrite(Update);
        Define(0x04, "DR").OnRead(ReadData).OnWrite(WriteData);
        baudRate = Define(0x08, "BRR", 0xFFFF).AfterWrite(Reconfigure);
        control1 = Define(0x0C, "CR1", 0xBFFE).AfterWrite(WroteControl1)
            .Unmodelled("SBK", 1).Unmodelled("RWU", 1u << 1);
        // A UART has no clock pin or smartcard mode, and on most chips no flow control.
        var isFull = part.Pins.ContainsKey("CK");
        control2 = Define(0x10, "CR2", isFull ? 0x7F6Fu : 0x706F).Unmodelled("CLKEN", 1u << 11).Unmodelled("LINEN", 1u << 14);
        control3 = Define(0x14, "CR3", isFull ? 0x0FFFu : part.Pins.ContainsKey("RTS") ? 0x0FCFu : 0x08CF).AfterWrite(Update)
            .Unmodelled("IREN", 1u << 1).Unmodelled("HDSEL", 1u << 3).Unmodelled("SCEN", 1u << 5);
        Define(0x18, "GTPR", isFull ? 0xFFFFu : 0);
    }

    public event Action<byte>? CharReceived;

    public uint BaudRate => IsOn ? (uint)Math.Round(1e9 / BitNs) : 0;

    public Bits StopBits => new[] { Bits.One, Bits.Half, Bits.Two, Bits.OneAndAHalf }[control2.Field(12, 2)];

    public Parity ParityBit => !control1.Has(ParityOn) ? Parity.None : control1.Has(ParityOdd) ? Parity.Odd : Parity.Even;

    public void WriteChar(byte value) => Chip.Cpu.Defer(() => Type([value]));

    public JsonNode? Handle(string command, JsonObject arguments)
    {
        switch (command)
        {
            case "receive":
                var data = Convert.FromBase64String((string)arguments["data"]!);
                Receive((ulong)arguments["start_ns"]!, (ulong)arguments["byte_ns"]!, data, (bool?)arguments["obeys_rts"] ?? true);
                break;
            case "type":
                Type(Convert.FromBase64String((string)arguments["data"]!));
                break;
            case "count_typed":
                return typed.Count;
            case "clear_to_send":
                var clear = (bool)arguments["clear"]!;
                status.Value |= clear != clearToSend && control3.Has(CtsEnable) ? CtsChanged : 0;
                clearToSend = clear;
                Update();
                break;
            default:
                throw new ArgumentException($"{Name} has no command {command}");
        }
        return null;
    }

    /// <summary>Null until the port has been switched on.</summary>
    internal OutputSample? Sample { get; private set; }

    protected override void AfterReset()
    {
        frameSent.Cancel();
        shifting = null;
        statusSeen = 0;
        idleAtNs = SerialLine.Never;
        preambleDue = false;
        Reconfigure();
    }

    protected override void AfterClockChange()
    {
        if (frameSent.IsSet && ClockHz == 0)
        {
            frameSent.Cancel();
            shifting = null;
            status.Set(TxComplete, status.Has(TxEmpty));
        }
        Reconfigure();
    }

    private bool IsOn => control1.Has(Enable) && ClockHz > 0 && ClocksPerBit >= 8;

    private uint ClocksPerBit => control1.Has(Oversample8) ? baudRate.Field(4, 12) * 8 + baudRate.Field(0, 3) : baudRate.Value;

    private double BitNs => ClocksPerBit * 1e9 / ClockHz;

    /// <summary>The bits between start and stop, of which the last may be parity.</summary>
    private int WordBits => control1.Has(NineBits) ? 9 : 8;

    private ulong FrameNs => (ulong)Math.Round(BitNs * (1 + WordBits + StopLengths[control2.Field(12, 2)]));

    private uint WithParity(uint word)
    {
        var parityBit = 1u << (WordBits - 1);
        word &= 2 * parityBit - 1;
        if (!control1.Has(ParityOn))
        {
            return word;
        }
        word &= ~parityBit;
        return (BitOperations.PopCount(word) % 2 == 1) != control1.Has(ParityOdd) ? word | parityBit : word;
    }

    private void WroteControl1(uint before)
    {
        const uint sending = Enable | TxEnable;
        preambleDue |= (before & sending) != sending && (control1.Value & sending) == sending;
        if (((before ^ control1.Value) & (Enable | RxEnable | Oversample8 | NineBits)) != 0)
        {
            RestartReceiver();
        }
        Update();
    }

    private void Reconfigure()
    {
        RestartReceiver();
        Update();
    }

    private void WriteData(uint value)
    {
        transmitData = value;
        status.Value &= ~(TxEmpty | (statusSeen & (TxComplete | ParityError)));
        statusSeen &= ~(TxComplete | ParityError);
        if (control1.Has(Enable) && ClocksPerBit < 8)
        {
            Chip.Warn($"{Name} cannot send, because {baudRate.Name} holds no baud rate");
        }
        Update();
    }

    private void StartSending()
    {
        if (frameSent.IsSet || !IsOn || !control1.Has(TxEnable))
        {
            return;
        }
        if (preambleDue)
        {
            // Enabling the transmitter sends one idle frame first.
            preambleDue = false;
        }
        else if (!status.Has(TxEmpty) && (clearToSend || !control3.Has(CtsEnable)))
        {
            shifting = (byte)WithParity(transmitData);
            status.Value |= TxEmpty;
            CheckTransmitPin();
        }
        else
        {
            return;
        }
        sendStartNs = NowNs;
        frameSent.SetAt(sendStartNs + FrameNs);
    }

    private void FinishSending()
    {
        if (shifting is { } value)
        {
            shifting = null;
            Chip.Cpu.Report.UartByte(port, sendStartNs, NowNs - sendStartNs, value);
            CharReceived?.Invoke(value);
            if (Sample!.Add(value))
            {
                NoteRate();
            }
        }
        // The idle frame counts too: firmware that clears TC and then waits for it before its first byte works on a board.
        status.Value |= status.Has(TxEmpty) ? TxComplete : 0;
        Update();
    }

    private void CheckTransmitPin()
    {
        if (!pinChecked && transmitPins.Joined is null)
        {
            Chip.Warn($"{Name} is sending, but none of {transmitPins.Choices}, so a real board would stay silent");
        }
        pinChecked = true;
    }

    private void NoteRate() =>
        (Sample ??= new(port)).BaudPerHz = Chip.Rcc.RunsFromCrystal && IsOn ? 1e9 / BitNs / Chip.Rcc.CrystalHz : null;

    private void Update()
    {
        if (Sample is null && IsOn)
        {
            NoteRate();
        }
        StartSending();
        ScheduleReceiver();
        // CR1 keeps the enable bits of IDLE, RXNE, TC and TXE where SR keeps the flags.
        Interrupt.Set(status.Has(control1.Value & (Idle | RxNotEmpty | TxComplete | TxEmpty))
            || (status.Has(Overrun) && control1.Has(RxNotEmpty))
            || (status.Has(ParityError) && control1.Has(ParityInterrupt))
            || (status.Has(CtsChanged) && control3.Has(CtsInterrupt))
            || (status.Has(Overrun | FramingError) && control3.Has(ErrorInterrupt) && control3.Has(RxDma)));
        rxRequest.Set(status.Has(RxNotEmpty) && control3.Has(RxDma));
        txRequest.Set(status.Has(TxEmpty) && control3.Has(TxDma) && control1.Has(Enable));
    }

    private const uint ParityError = 1, FramingError = 1u << 1, Overrun = 1u << 3, Idle = 1u << 4;
    private const uint RxNotEmpty = 1u << 5, TxComplete = 1u << 6, TxEmpty = 1u << 7, CtsChanged = 1u << 9;
    private const uint RxEnable = 1u << 2, TxEnable = 1u << 3, ParityInterrupt = 1u << 8, ParityOdd = 1u << 9;
    private const uint ParityOn = 1u << 10, NineBits = 1u << 12, Enable = 1u << 13, Oversample8 = 1u << 15;
    private const uint ErrorInterrupt = 1, RxDma = 1u << 6, TxDma = 1u << 7, RtsEnable = 1u << 8;
    private const uint CtsEnable = 1u << 9, CtsInterrupt = 1u << 10;
    private static readonly double[] StopLengths = [1, 0.5, 2, 1.5];

    private readonly string port;
    private readonly PinSignal transmitPins, receivePins;
    private readonly Register status, baudRate, control1, control2, control3;
    private readonly DmaRequest txRequest, rxRequest;
    private readonly Alarm frameSent;

    /// <summary>Most flags clear when SR is read and DR is then accessed.</summary>
    private uint statusSeen;
    private uint transmitData;
    private byte? shifting;
    private ulong sendStartNs;
    private bool preambleDue, pinChecked, clearToSend = true;
}
