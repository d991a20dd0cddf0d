using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Diagnostics;
using System.IO;
using System.IO.Pipes;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using Microsoft.Win32.SafeHandles;

namespace Gpuready;

/// <summary>Finds and runs gpuready-pick.</summary>
internal static class PickProgram
{
    public static Field Ask(PickOptions options, CancellationToken cancellation)
    {
        cancellation.ThrowIfCancellationRequested();
        using CancellationTokenSource stop = CancellationTokenSource.CreateLinkedTokenSource(cancellation);
        if (options.TimeLimit is { } limit) stop.CancelAfter(PickOptions.Milliseconds(limit));
        string program = options.Program is null ? Locate() : Path.GetFullPath(options.Program);
        using Process process = Start(program, options.Arguments(), isOurs: options.Program is null);
        string output, complaint = "";
        using (stop.Token.Register(() => Kill(process))) // its probes die with it
        {
            // Read at the same time, since a pipe that is full would stop the program.
            Thread listener = new(() => complaint = ReadToEnd(process.StandardError)) { IsBackground = true };
            listener.Start();
            output = ReadToEnd(process.StandardOutput);
            listener.Join();
        }
        if (Field.Parse(output) is { } answer) return answer;
        cancellation.ThrowIfCancellationRequested();
        if (stop.IsCancellationRequested) throw new TimeoutException("the pick ran past its time limit");
        throw new GpureadyException(complaint.Length > 0 ? complaint.Trim() : $"{program} ended without an answer");
    }

    private static Process Start(string program, List<string> arguments, bool isOurs)
    {
        const int permissionDenied = 13;
        ProcessStartInfo start = new(program, string.Join(" ", arguments.ConvertAll(Quoted)))
        {
            UseShellExecute = false,
            CreateNoWindow = true,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            StandardOutputEncoding = Encoding.UTF8,
            StandardErrorEncoding = Encoding.UTF8,
        };
        try
        {
            return Process.Start(start);
        }
        catch (Win32Exception error)
        {
            // A zip file, or publishing on Windows for Linux, loses the permission to run it.
            if (isOurs && error.NativeErrorCode == permissionDenied && Native.MakeExecutable(program))
            {
                return Start(program, arguments, isOurs: false);
            }
            string why = new Win32Exception(error.NativeErrorCode).Message;
            throw new GpureadyException($"{program} could not be started: {why}", error);
        }
    }

    /// <summary>On Unix a PipeStream reads through a socket, and to start the sockets takes as long as a cached pick.</summary>
    private static string ReadToEnd(StreamReader reader)
    {
        if (reader.BaseStream is not PipeStream pipe) return reader.ReadToEnd();
        using SafeFileHandle handle = new(pipe.SafePipeHandle.DangerousGetHandle(), ownsHandle: false);
        using StreamReader plain = new(new FileStream(handle, FileAccess.Read), Encoding.UTF8);
        return plain.ReadToEnd();
    }

    private static void Kill(Process process)
    {
        try
        {
            process.Kill();
        }
        catch (Exception error) when (error is InvalidOperationException or Win32Exception)
        {
            // It has just ended by itself.
        }
    }

    /// <summary>Quotes by Windows's rule, which .NET follows on every system. No shell sees the result.</summary>
    private static string Quoted(string argument)
    {
        StringBuilder quoted = new("\"");
        int backslashes = 0;
        foreach (char c in argument)
        {
            if (c == '\0') throw new ArgumentException("a folder or an option holds a zero character");
            quoted.Append('\\', c == '"' ? backslashes + 1 : 0).Append(c);
            backslashes = c == '\\' ? backslashes + 1 : 0;
        }
        return quoted.Append('\\', backslashes).Append('"').ToString();
    }

    /// <summary>Looks where .NET looks for a package's native files, whichever way the application was published.</summary>
    private static string Locate()
    {
        string name = Native.IsWindows ? "gpuready-pick.exe" : "gpuready-pick";
        string system = Native.IsWindows ? "win" : Native.IsMac ? "osx" : "linux";
        string processor = RuntimeInformation.ProcessArchitecture == Architecture.Arm64 ? "arm64" : "x64";
        string own = AppContext.BaseDirectory;
        string native = AppDomain.CurrentDomain.GetData("NATIVE_DLL_SEARCH_DIRECTORIES") as string ?? "";
        List<string> folders = new(native.Split(Path.PathSeparator))
        {
            own,
            Path.Combine(own, "runtimes", system + "-" + processor, "native"),
        };
        foreach (string folder in folders)
        {
            string path = Path.Combine(folder, name);
            if (folder.Length > 0 && File.Exists(path)) return path;
        }
        throw new GpureadyException($"{name} is not in {own} or its runtimes folder: publish it with the application");
    }
}
