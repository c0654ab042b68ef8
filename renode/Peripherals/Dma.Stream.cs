using System;
using System.Collections.Generic;
using System.Linq;

namespace Antmicro.Renode.Peripherals.Pqrig;

public sealed partial class Dma
{
    /// <summary>
    /// One stream. It serves a peripheral at the moment of the request. Bytes pass through a
    /// FIFO, which packs them when the two sides differ in width.
    /// </summary>
    private sealed class Stream
    {
        public Stream(Dma dma, int index, DmaRequest[][] requests)
        {
            this.dma = dma;
            name = $"{dma.Name} stream {index}";
            flagRegister = dma.flags[index / 4];
            flagShift = new[] { 0, 6, 16, 22 }[index % 4];
            copyDone = dma.Chip.Cpu.Time.CreateAlarm(Copy);
            this.requests = requests;
            interrupt = dma.InterruptOf($"CH{index}");
            foreach (var request in requests.SelectMany(channel => channel))
            {
                request.Raised += Serve;
            }

            Register Setting(int offset, string suffix, uint writable, uint reset = 0, uint unprotected = 0)
            {
                var register = dma.Define(0x10 + 0x18 * index + offset, $"S{index}{suffix}", writable, reset);
                return register.OnWrite(value => register.Store(value, IsEnabled ? ~unprotected : 0));
            }
            control = dma.Define(0x10 + 0x18 * index, $"S{index}CR", 0x0FEF_FFFF).OnWrite(WriteControl).Unmodelled("PFCTRL", 1u << 5);
            itemsLeft = Setting(0x04, "NDTR", 0xFFFF).AfterWrite(() => itemCount = IsEnabled ? itemCount : itemsLeft!.Value);
            peripheralAddress = Setting(0x08, "PAR", uint.MaxValue);
            memoryAddresses =
            [
                Setting(0x0C, "M0AR", uint.MaxValue).OnWrite(value => WriteMemoryAddress(0, value)),
                Setting(0x10, "M1AR", uint.MaxValue).OnWrite(value => WriteMemoryAddress(1, value)),
            ];
            fifoControl = Setting(0x14, "FCR", 0x87, reset: 1, unprotected: FifoErrorInterrupt)
                .OnRead(() => fifoControl!.Value | FifoLevel << 3, repeatable: true).AfterWrite(Update);
        }

        public void Update()
        {
            if (!IsEnabled)
            {
                copyDone.Cancel();
                fifo.Clear();
                SetCopiedAddresses([]);
            }
            // CR keeps each interrupt enable one bit below its flag.
            var enabled = control.Value << 1 & (Error | Half | Complete) | (fifoControl.Has(FifoErrorInterrupt) ? FifoError : 0);
            interrupt.Set((flagRegister.Field(flagShift, 6) & enabled) != 0);
            Serve();
        }

        /// <summary>An address in each memory that a copy under way uses.</summary>
        public uint[] CopiedAddresses { get; private set; } = [];

        private bool IsEnabled => control.Has(Enable);

        private uint Direction => control.Field(6, 2);

        private uint Buffer => control.Has(DoubleBuffer) ? control.Field(19, 1) : 0;

        private bool UsesFifo => fifoControl.Has(1u << 2) || Direction == MemoryToMemory;

        private int PeripheralBytes => 1 << (int)Math.Min(control.Field(11, 2), 2);

        private int MemoryBytes => UsesFifo ? 1 << (int)Math.Min(control.Field(13, 2), 2) : PeripheralBytes;

        private int ThresholdBytes => 4 * ((int)fifoControl.Field(0, 2) + 1);

        private uint FifoLevel => fifo.Count switch { 0 => 4, >= 16 => 5, var count => (uint)count / 4 };

        private void WriteMemoryAddress(int buffer, uint value)
        {
            if (!IsEnabled || buffer != Buffer)
            {
                memoryAddresses[buffer].Store(value);
            }
            else if (control.Has(DoubleBuffer))
            {
                Fail(Error, "a transfer error, because the address of the buffer in use was written; change only the one that CT does not select");
                Update();
            }
        }

        private void WriteControl(uint value)
        {
            var wasEnabled = IsEnabled;
            control.Store(value, locked: wasEnabled ? ~0x1Fu : 0);
            if (IsEnabled && !wasEnabled)
            {
                Start();
            }
            else if (wasEnabled && !IsEnabled)
            {
                Flush(all: true);
                Raise(Complete);
            }
            Update();
        }

        private void Start()
        {
            if ((flagRegister.Field(flagShift, 6) & (Complete | Error)) != 0)
            {
                dma.Chip.Warn($"{name} was enabled with TCIF or TEIF still set, and a real one may not start; clear its flags in {dma.Name}_xIFCR first");
            }
            // The hardware sets what the mode implies.
            control.Value |= control.Has(DoubleBuffer) ? Circular : 0;
            fifoControl.Value |= Direction == MemoryToMemory ? 1u << 2 : 0;
            Rewind();
            var burst = (int)control.Field(23, 2);
            if (UsesFifo && burst > 0 && ThresholdBytes % (MemoryBytes * (2 << burst)) != 0)
            {
                Fail(FifoError, "a FIFO error, because its threshold is not a whole number of memory bursts; change FTH or MBURST");
            }
            else if (Direction == MemoryToMemory)
            {
                copyDone.SetAt(dma.NowNs + (ulong)(itemCount * CyclesPerCopiedItem * 1e9 / dma.ClockHz));
                SetCopiedAddresses([peripheralAddress.Value, memoryAddresses[0].Value]);
            }
        }

        private void SetCopiedAddresses(uint[] addresses)
        {
            if (addresses.Length + CopiedAddresses.Length > 0)
            {
                CopiedAddresses = addresses;
                dma.AnnounceCopies();
            }
        }

        private void Rewind()
        {
            itemsLeft.Value = itemCount;
            peripheralOffset = memoryOffset = 0;
            fifo.Clear();
        }

        private void Copy()
        {
            while (IsEnabled && itemsLeft.Value > 0)
            {
                MoveItem(null);
            }
            Update();
        }

        private void Serve()
        {
            if (serving || !IsEnabled || Direction == MemoryToMemory || dma.ClockHz == 0)
            {
                return;
            }
            serving = true;
            // A stream aimed at the wrong register never satisfies the request; one lap of it is enough.
            for (var lap = itemCount; lap > 0 && IsEnabled; lap--)
            {
                if (Array.Find(requests[control.Field(25, 3)], request => request.IsActive) is not { } active)
                {
                    break;
                }
                MoveItem(active);
            }
            Update();
            serving = false;
        }

        private void MoveItem(DmaRequest? request)
        {
            itemsLeft.Value--;
            request?.Acknowledge(itemsLeft.Value);
            if (Direction == MemoryToPeripheral)
            {
                while (IsEnabled && fifo.Count < PeripheralBytes)
                {
                    Transfer(onPeripheralPort: false, writing: false);
                }
                if (IsEnabled)
                {
                    Transfer(onPeripheralPort: true, writing: true);
                }
            }
            else
            {
                Transfer(onPeripheralPort: true, writing: false);
                Flush(all: itemsLeft.Value == 0);
            }
            if (!IsEnabled)
            {
                return;
            }
            if (itemsLeft.Value == itemCount / 2)
            {
                Raise(Half);
            }
            if (itemsLeft.Value == 0)
            {
                Finish();
            }
        }

        private void Finish()
        {
            Raise(Complete);
            if (control.Has(Circular | DoubleBuffer) && Direction != MemoryToMemory)
            {
                control.Value ^= control.Has(DoubleBuffer) ? 1u << 19 : 0;
                Rewind();
            }
            else
            {
                control.Value &= ~Enable;
            }
        }

        /// <summary>Received bytes reach memory only when the FIFO has filled to its threshold.</summary>
        private void Flush(bool all)
        {
            var threshold = UsesFifo && !all ? ThresholdBytes : 0;
            if (Direction != MemoryToPeripheral && fifo.Count >= threshold)
            {
                while (fifo.Count > 0)
                {
                    Transfer(onPeripheralPort: false, writing: true);
                }
            }
        }

        private void Transfer(bool onPeripheralPort, bool writing)
        {
            var size = onPeripheralPort ? PeripheralBytes : MemoryBytes;
            ref var offset = ref onPeripheralPort ? ref peripheralOffset : ref memoryOffset;
            var address = ((onPeripheralPort ? peripheralAddress : memoryAddresses[Buffer]).Value + offset) & (uint)-size;
            offset += !control.Has(onPeripheralPort ? PeripheralIncrement : MemoryIncrement) ? 0
                : onPeripheralPort && UsesFifo && control.Has(IncrementByWord) ? 4 : (uint)size;
            if (Direction != MemoryToMemory)
            {
                dma.Chip.Cpu.Timing.NoteDma(address);
            }
            if (!dma.Reaches(address, onPeripheralPort, writing))
            {
                var reason = dma.Chip.Description.MemoryAt(address)?.Kind == "ccm" ? "DMA cannot reach CCM" : "it cannot reach that address";
                Fail(Error, $"a transfer error at 0x{address:x8}: {reason}");
            }
            else if (address >= ExternalMemory && dma.Chip.Cpu.CoreBus.PeripheralAt(address) is null)
            {
                MoveOverEmptyBus(size, writing);
            }
            else if (writing)
            {
                Write(address, size);
            }
            else
            {
                Read(address, size);
            }
        }

        private void MoveOverEmptyBus(int size, bool writing)
        {
            for (var index = 0; index < size; index++)
            {
                if (writing)
                {
                    fifo.TryDequeue(out _);
                }
                else
                {
                    fifo.Enqueue(0);
                }
            }
        }

        private void Read(uint address, int size)
        {
            var value = dma.Chip.Cpu.CoreBus.MoveForDma(address, 0, (uint)size, isWrite: false);
            for (var index = 0; index < size; index++)
            {
                fifo.Enqueue((byte)(value >> 8 * index));
            }
        }

        private void Write(uint address, int size)
        {
            var value = 0u;
            for (var index = 0; index < size && fifo.TryDequeue(out var next); index++)
            {
                value |= (uint)next << 8 * index;
            }
            dma.Chip.Cpu.CoreBus.MoveForDma(address, value, (uint)size, isWrite: true);
        }

        private void Fail(uint flag, string error)
        {
            dma.Chip.Warn($"{name} stopped with {error}");
            control.Value &= ~Enable;
            fifo.Clear();
            Raise(flag);
        }

        private void Raise(uint flag) => flagRegister.Value |= flag << flagShift;

        /// <summary>Assumed: a read and a write, of two AHB cycles each.</summary>
        private const ulong CyclesPerCopiedItem = 4;
        private const uint Enable = 1, Circular = 1u << 8, PeripheralIncrement = 1u << 9, MemoryIncrement = 1u << 10;
        private const uint IncrementByWord = 1u << 15, DoubleBuffer = 1u << 18, MemoryToPeripheral = 1, MemoryToMemory = 2;
        private const uint FifoError = 1, Error = 1u << 3, Half = 1u << 4, Complete = 1u << 5, FifoErrorInterrupt = 1u << 7;

        private readonly Dma dma;
        private readonly InterruptSource interrupt;
        private readonly string name;
        private readonly int flagShift;
        private readonly Register flagRegister, control, itemsLeft, peripheralAddress, fifoControl;
        private readonly Register[] memoryAddresses;
        private readonly DmaRequest[][] requests;
        private readonly Queue<byte> fifo = new();
        private readonly Alarm copyDone;
        private uint itemCount, peripheralOffset, memoryOffset;
        private bool serving;
    }
}
