#Requires -Version 5.1
<#
.SYNOPSIS
Installs localagent for the current user, upgrades it or removes it. It needs no administrator and no network.
.PARAMETER Archive
A release's .zip for Windows.
.PARAMETER Checksums
The release's checksums.txt; the one beside the archive by default.
.PARAMETER Sha256
The archive's checksum itself, in place of that file.
.PARAMETER Destination
The folder for the program; %LOCALAPPDATA%\Programs\localagent by default.
.PARAMETER Uninstall
Removes the program and its entry in PATH. Settings, history and keys stay.
.EXAMPLE
.\install.ps1 .\localagent_0.1.0_windows_amd64.zip
#>
[CmdletBinding(SupportsShouldProcess, PositionalBinding = $false)]
param([Parameter(Position = 0)] [string] $Archive, [string] $Checksums, [string] $Sha256, [string] $Destination, [switch] $Uninstall)

# Only these are ever unpacked or deleted, so no archive can write elsewhere and a shared folder is safe.
$installed = 'localagent.exe', 'localagent.vsix'

function Get-ExpectedHash([string] $Archive, [string] $Checksums) {
    if (-not $Checksums) { $Checksums = Join-Path (Split-Path $Archive) checksums.txt }
    if (-not [IO.File]::Exists($Checksums)) {
        throw "There is no $Checksums. Put the release's checksums.txt there, or give -Checksums or -Sha256."
    }
    $name = [IO.Path]::GetFileName($Archive)
    foreach ($line in [IO.File]::ReadAllLines($Checksums)) {
        if ($line -match '^([0-9a-f]{64})\s+\*?(.+?)\s*$' -and $Matches[2] -eq $name) { return $Matches[1] }
    }
    throw "$Checksums has no line for $name. Use the file from the same release, and keep the archive's name."
}

function Open-UserEnvironment { [Microsoft.Win32.Registry]::CurrentUser.CreateSubKey('Environment') }

# .NET tells Explorer of any change to a user's variable, even one that removes nothing.
function Send-EnvironmentChange { [Environment]::SetEnvironmentVariable('LOCALAGENT_INSTALLING', $null, 'User') }

# The registry is used directly: [Environment] would expand each %VARIABLE% in PATH and store it as plain text.
function Set-PathEntry([string] $Folder, [bool] $Present) {
    $key = Open-UserEnvironment
    try {
        $old = [string] $key.GetValue('Path', '', 'DoNotExpandEnvironmentNames')
        $entries = @($old -split ';')
        $others = @($entries | Where-Object { [Environment]::ExpandEnvironmentVariables($_).Trim().Trim('"').TrimEnd('\', '/') -ne $Folder })
        if ($Present -eq ($others.Count -lt $entries.Count)) { return }
        if (-not $Present) { $new = $others -join ';' }
        elseif (-not $old) { $new = $Folder }
        elseif ($old.EndsWith(';')) { $new = "$old$Folder;" }
        else { $new = "$old;$Folder" }
        $kind = if ($old) { $key.GetValueKind('Path') } else { 'ExpandString' }
        $key.SetValue('Path', $new, $kind)
    } finally { $key.Close() }
    Send-EnvironmentChange
}

# A copy that is still running cannot be deleted, and is left for the next time.
function Remove-Leftover([string] $Folder) {
    foreach ($path in [IO.Directory]::GetFiles($Folder)) {
        if ([IO.Path]::GetFileName($path) -notmatch '^localagent\.(exe|vsix)\.[0-9a-f]{32}\.(old|new)$') { continue }
        try { [IO.File]::Delete($path) } catch { Write-Verbose "$path is still in use." }
    }
}

# Windows lets a running program be renamed, though not overwritten.
function Install-Entry($Entry, [string] $Path) {
    $spare = "$Path.$([guid]::NewGuid().ToString('N'))"
    [IO.Compression.ZipFileExtensions]::ExtractToFile($Entry, "$spare.new")
    if ([IO.File]::Exists($Path)) { [IO.File]::Move($Path, "$spare.old") }
    try { [IO.File]::Move("$spare.new", $Path) } catch {
        if ([IO.File]::Exists("$spare.old")) { [IO.File]::Move("$spare.old", $Path) }
        throw
    }
}

function Install-LocalAgent([string] $Archive, [string] $Folder, [string] $Checksums, [string] $Sha256) {
    if ($Folder.Contains(';')) { throw "PATH cannot hold $Folder, which has a semicolon. Give another -Destination." }
    if (-not [IO.File]::Exists($Archive)) { throw "There is no file $Archive. Give the path of a release's .zip." }
    if (-not $Sha256) { $Sha256 = Get-ExpectedHash $Archive $Checksums }
    Add-Type -AssemblyName System.IO.Compression, System.IO.Compression.FileSystem
    # One open file is both checked and unpacked.
    $stream = [IO.File]::OpenRead($Archive)
    try {
        $actual = [BitConverter]::ToString([Security.Cryptography.SHA256]::Create().ComputeHash($stream)).Replace('-', '')
        if ($actual -ne $Sha256.Trim()) { throw "Nothing was installed: the checksum of $Archive is $actual, not $Sha256. Fetch the archive again." }
        try { $zip = [IO.Compression.ZipArchive]::new($stream) } catch { $zip = $null }
        if (-not $zip -or -not $zip.GetEntry('localagent.exe')) { throw "$Archive is no .zip that holds localagent.exe. Use the archive for Windows." }
        $null = [IO.Directory]::CreateDirectory($Folder)
        foreach ($name in $installed) {
            $entry = $zip.GetEntry($name)
            if ($entry) { Install-Entry $entry ([IO.Path]::Combine($Folder, $name)) }
        }
    } finally { $stream.Dispose() }
    Remove-Leftover $Folder
    Set-PathEntry $Folder $true
    if (($env:PATH -split [IO.Path]::PathSeparator) -notcontains $Folder) { $env:PATH += [IO.Path]::PathSeparator + $Folder }
    "Installed in $Folder. In a new window, try: localagent demo"
}

function Uninstall-LocalAgent([string] $Folder) {
    if ([IO.Directory]::Exists($Folder)) {
        foreach ($name in $installed) {
            try { [IO.File]::Delete([IO.Path]::Combine($Folder, $name)) } catch {
                throw "$name in $Folder cannot be removed. Close localagent and any editor that uses it, then try again."
            }
        }
        Remove-Leftover $Folder
        if ([IO.Directory]::GetFileSystemEntries($Folder).Count -gt 0) {
            return "Removed localagent. $Folder holds other files, so it stays, and PATH is unchanged. Your data stays too."
        }
        try { [IO.Directory]::Delete($Folder) } catch { Write-Verbose "$Folder is empty, but in use." }
    }
    Set-PathEntry $Folder $false
    'Removed localagent. Your settings, history and keys stay.'
}

# Dot-sourced, it only defines the functions.
if ($MyInvocation.InvocationName -eq '.') { return }

$ErrorActionPreference = 'Stop'
if ([Environment]::OSVersion.Platform -ne 'Win32NT') { throw 'This installer is for Windows. Here, unpack the .tar.gz into a folder on PATH.' }
if ([bool] $Archive -eq [bool] $Uninstall) { throw 'Give an archive to install, or -Uninstall. For example: .\install.ps1 .\localagent_0.1.0_windows_amd64.zip' }
if (-not $Destination) { $Destination = Join-Path ([Environment]::GetFolderPath('LocalApplicationData')) 'Programs\localagent' }
$Destination = $PSCmdlet.GetUnresolvedProviderPathFromPSPath($Destination).TrimEnd('\')
if ($Uninstall) {
    if ($PSCmdlet.ShouldProcess($Destination, 'Remove localagent')) { Uninstall-LocalAgent $Destination }
} elseif ($PSCmdlet.ShouldProcess($Destination, 'Install localagent')) {
    if ($Checksums) { $Checksums = $PSCmdlet.GetUnresolvedProviderPathFromPSPath($Checksums) }
    Install-LocalAgent $PSCmdlet.GetUnresolvedProviderPathFromPSPath($Archive) $Destination $Checksums $Sha256
}
