using System;
using System.Buffers.Binary;
using System.Security.Cryptography;
using System.Text;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>A repeatable stream of random bits: SHA-256 of a seed, a purpose and a counter.</summary>
internal sealed class SeededBits(ulong seed, string purpose)
{
    public uint Next()
    {
        if (used == block.Length)
        {
            block = SHA256.HashData(Encoding.ASCII.GetBytes(FormattableString.Invariant($"{seed}/{purpose}/{counter++}")));
            used = 0;
        }
        used += sizeof(uint);
        return BinaryPrimitives.ReadUInt32LittleEndian(block.AsSpan(used - sizeof(uint)));
    }

    /// <summary>Bulk filler, which need not be fit for keys.</summary>
    public byte[] Bytes(int count)
    {
        var bytes = new byte[count];
        new Random((int)Next()).NextBytes(bytes);
        return bytes;
    }

    private byte[] block = [];
    private int used;
    private ulong counter;
}
