using System;
using System.Collections.Generic;
using System.Linq;
using Antmicro.Renode.Core;

namespace Antmicro.Renode.Peripherals.Pqrig;

public sealed partial class Dma
{
    /// <summary>
    /// One stream. It serves a peripheral at the moment of the request, and takes no cycles from the
    /// core. Bytes pass through a FIFO, which packs them when the two sides differ in width.
    /// </summary>
    private sealed class Stream
    {
        public Stream(Dma dma, int index, string[] requestNames)
        {
            this.dma = dma;
            name = $"{dma.Name} stream {index}";
            flagRegister = dma.flags[index / 4];
            flagShift = new[] { 0, 6, 16, 22 }[index % 4];
            copyDone = dma.Chip.Cpu.Time.CreateAlarm(Copy);
            requests = [.. requestNames.Select(cell => cell.Split('/').Where(one => one != "-").Select(dma.Chip.DmaRequest).ToArray())];
            foreach (var request in requests.SelectMany(channel => channel))
            {
                request.Raised += Serve;
            }

            Register Setting(int offset, string suffix, uint writable, Func<bool> locked, uint reset = 0)
            {
                var register = dma.Define(0x10 + 0x18 * index + offset, $"S{index}{suffix}", writable, reset);
                return register.OnWrite(value => register.Store(value, locked() ? uint.MaxValue : 0));
            }
            control = dma.Define(0x10 + 0x18 * index, $"S{index}CR", 0x0FEF_FFFF).OnWrite(WriteControl).Unmodelled("PFCTRL", 1u << 5);
            itemsLeft = Setting(0x04, "NDTR", 0xFFFF, () => IsEnabled).AfterWrite(() => itemCount = IsEnabled ? itemCount : itemsLeft!.Value);
            peripheralAddress = Setting(0x08, "PAR", uint.MaxValue, () => IsEnabled);
            memoryAddresses =
            [
                Setting(0x0C, "M0AR", uint.MaxValue, () => IsEnabled && Buffer == 0),
                Setting(0x10, "M1AR", uint.MaxValue, () => IsEnabled && Buffer == 1),
            ];
            fifoControl = Setting(0x14, "FCR", 0x87, () => IsEnabled, reset: 0x21);
        }

        public GPIO Interrupt { get; } = new();

        public void Update()
        {
            if (!IsEnabled)
            {
                copyDone.Cancel();
            }
            // CR keeps each interrupt enable one bit below its flag.
            Interrupt.Set((flagRegister.Field(flagShift, 6) & control.Value << 1 & (Error | Half | Complete)) != 0);
            Serve();
        }

        private bool IsEnabled => control.Has(Enable);

        private uint Direction => control.Field(6, 2);

        private uint Buffer => control.Has(DoubleBuffer) ? control.Field(19, 1) : 0;

        private bool UsesFifo => fifoControl.Has(1u << 2) || Direction == MemoryToMemory;

        private int PeripheralBytes => 1 << (int)Math.Min(control.Field(11, 2), 2);

        private int MemoryBytes => UsesFifo ? 1 << (int)Math.Min(control.Field(13, 2), 2) : PeripheralBytes;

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
            Rewind();
            if (Direction == MemoryToMemory)
            {
                copyDone.SetAt(dma.NowNs + (ulong)(itemCount * CyclesPerCopiedItem * 1e9 / dma.ClockHz));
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
            var threshold = UsesFifo && !all ? 4 * (fifoControl.Field(0, 2) + 1) : 0;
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
            if (!dma.Reaches(address, onPeripheralPort, writing))
            {
                var reason = address >> 16 == MemoryMap.CcmStart >> 16 ? "DMA cannot reach CCM" : "it cannot reach that address";
                dma.Chip.Warn($"{name} stopped with a transfer error at 0x{address:x8}: {reason}");
                control.Value &= ~Enable;
                fifo.Clear();
                Raise(Error);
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

        private void Read(uint address, int size)
        {
            var bus = dma.Chip.Bus;
            var value = size == 1 ? bus.ReadByte(address) : size == 2 ? bus.ReadWord(address) : bus.ReadDoubleWord(address);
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
            var bus = dma.Chip.Bus;
            switch (size)
            {
                case 1: bus.WriteByte(address, (byte)value); break;
                case 2: bus.WriteWord(address, (ushort)value); break;
                default: bus.WriteDoubleWord(address, value); break;
            }
        }

        private void Raise(uint flag) => flagRegister.Value |= flag << flagShift;

        /// <summary>Assumed: a read and a write, of two AHB cycles each.</summary>
        private const ulong CyclesPerCopiedItem = 4;
        private const uint Enable = 1, Circular = 1u << 8, PeripheralIncrement = 1u << 9, MemoryIncrement = 1u << 10;
        private const uint IncrementByWord = 1u << 15, DoubleBuffer = 1u << 18, MemoryToPeripheral = 1, MemoryToMemory = 2;
        private const uint Error = 1u << 3, Half = 1u << 4, Complete = 1u << 5;

        private readonly Dma dma;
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
