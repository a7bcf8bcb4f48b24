# One argument, quoted as a Windows program expects. .NET reads the same form on other systems.
function ConvertTo-Argument([string] $Text) {
    '"' + ($Text -replace '(\\*)"', '$1$1\"' -replace '(\\+)\z', '$1$1') + '"'
}

# Text from files and models must not steer the console.
function ConvertTo-Visible([string] $Text) {
    [regex]::Replace($Text.Replace("`r`n", "`n"), '[\p{Cc}\p{Cf}-[\n\t]]', { '\u{0:x4}' -f [int] $args[0].Value[0] })
}

function Resolve-Location($Cmdlet, [string[]] $Path) {
    foreach ($one in $Path) { $Cmdlet.GetUnresolvedProviderPathFromPSPath($one) }
}

# The flags for those of a cmdlet's parameters that were given: -BaseUrl becomes --base-url.
function ConvertTo-Flag($Cmdlet, [string[]] $Names) {
    $given = $Cmdlet.MyInvocation.BoundParameters
    foreach ($name in $Names | Where-Object { $given.ContainsKey($_) }) {
        $flag = '--' + ($name -creplace '(?<=.)[A-Z]', '-$0').ToLowerInvariant()
        foreach ($value in $given[$name]) {
            if ($name -in 'File', 'Only', 'OutputSchema') { $value = Resolve-Location $Cmdlet $value }
            "$flag=$value"
        }
    }
}

# A module does not see the preferences of the script that calls it, -WhatIf among them.
function Test-Wanted($Cmdlet, [string] $Action, [string] $Detail) {
    $WhatIfPreference = $Cmdlet.GetVariableValue('WhatIfPreference')
    $ConfirmPreference = $Cmdlet.GetVariableValue('ConfirmPreference')
    $Action = ConvertTo-Visible $Action
    $Cmdlet.ShouldProcess($Action, (ConvertTo-Visible $Detail) + "Go ahead?", $Action)
}

function Write-Failure($Cmdlet, [string] $Code, [string] $Message, [string] $Hint, $Result) {
    $ErrorActionPreference = $Cmdlet.GetVariableValue('ErrorActionPreference')
    $category = switch ($Code) {
        { $_ -in 'usage', 'invalid_input' } { 'InvalidArgument' }
        { $_ -in 'denied', 'needs_confirmation', 'declined' } { 'PermissionDenied' }
        { $_ -in 'stopped', 'cancelled' } { 'OperationStopped' }
        { $_ -in 'limit', 'too_large' } { 'LimitsExceeded' }
        'not_found' { 'ObjectNotFound' }
        'not_installed' { 'NotInstalled' }
        'unavailable' { 'ResourceUnavailable' }
        'timeout' { 'OperationTimeout' }
        default { 'InvalidOperation' }
    }
    $text = ConvertTo-Visible "$Message $Hint".Trim()
    $record = [System.Management.Automation.ErrorRecord]::new([InvalidOperationException]::new($text), $Code, $category, $Result)
    $Cmdlet.WriteError($record)
}

# Starts the program itself. Through the call operator, Windows PowerShell would mangle
# quotes and empty arguments, pipe text as ASCII, and take standard error for a failure.
function Invoke-Process([string] $Path, [string[]] $Arguments, [string] $Text) {
    $start = [System.Diagnostics.ProcessStartInfo]::new($Path)
    $start.Arguments = @($Arguments | ForEach-Object { ConvertTo-Argument $_ }) -join ' '
    $start.WorkingDirectory = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
    $start.UseShellExecute = $false
    $start.RedirectStandardOutput = $true
    # On a console the program shows its progress and asks its questions there.
    $unseen = $Host.Name -ne 'ConsoleHost'
    $start.CreateNoWindow = $unseen
    $start.RedirectStandardError = $unseen
    $start.RedirectStandardInput = $unseen -or $Text
    if ($unseen) { $start.StandardErrorEncoding = [System.Text.Encoding]::UTF8 }
    $process = [System.Diagnostics.Process]::Start($start)
    try {
        $output = $process.StandardOutput.ReadToEndAsync()
        if ($unseen) { $progress = $process.StandardError.ReadToEndAsync() }
        if ($start.RedirectStandardInput) {
            $bytes = [System.Text.Encoding]::UTF8.GetBytes($Text)
            try {
                $process.StandardInput.BaseStream.Write($bytes, 0, $bytes.Length)
                $process.StandardInput.Close()
            } catch [System.IO.IOException] {
                Write-Debug 'localagent stopped reading; its result says why.'
            }
        }
        # Short waits let Ctrl+C through.
        while (-not $process.WaitForExit(100)) { }
        $global:LASTEXITCODE = $process.ExitCode
        if ($unseen -and $progress.Result) { Write-Information $progress.Result }
        $output.Result
    } finally {
        # On a console it has had the Ctrl+C too, and gets time to wind up.
        if (-not $process.WaitForExit(5000)) { $process.Kill() }
        $process.Dispose()
    }
}

# Runs a command line, and returns its result or the items of the result's field $List.
function Invoke-Program($Cmdlet, [string] $Type, [string[]] $Arguments, [string] $List, [string] $Text) {
    $program = Get-Command localagent -CommandType Application -ErrorAction Ignore | Select-Object -First 1
    if (-not $program) {
        $global:LASTEXITCODE = 1
        Write-Failure $Cmdlet not_installed 'localagent is not on PATH.' 'Install it, then open a new window.'
        return
    }
    $common = @('--json')
    if ($Cmdlet.MyInvocation.BoundParameters.ContainsKey('Project')) {
        $common += '-C', (Resolve-Location $Cmdlet $Cmdlet.MyInvocation.BoundParameters['Project'])
    }
    $json = Invoke-Process $program.Path ($common + $Arguments) $Text
    if (-not $json.StartsWith('{')) {
        Write-Failure $Cmdlet failed "localagent ended with status $global:LASTEXITCODE and no result." 'Run it directly to see why.'
        return
    }
    $options = @{}
    if ((Get-Command ConvertFrom-Json).Parameters.ContainsKey('DateKind')) { $options.DateKind = 'String' }
    $reply = ConvertFrom-Json $json @options
    if (-not $reply.ok) {
        $hint = $reply.error.PSObject.Properties['hint'] | ForEach-Object { if ($_) { $_.Value } }
        Write-Failure $Cmdlet $reply.error.code $reply.error.message $hint $reply.result
        return
    }
    $items = $reply.result
    if ($List) { $items = $items.$List }
    foreach ($item in $items) {
        foreach ($time in $item.PSObject.Properties | Where-Object { $_.Name -in 'created', 'started', 'updated' }) {
            $time.Value = [datetime] $time.Value
        }
        $item.PSObject.TypeNames.Insert(0, "LocalAgent.$Type")
        $item
    }
}

# Undo and redo differ in one word.
function Invoke-Reversal($Cmdlet, [string] $Verb, [string] $Id, [string] $Run) {
    $what, $words = 'the most recent change', @()
    if ($Id) { $what, $words = "change $Id", @('--', $Id) }
    elseif ($Run) { $what, $words = "every change of run $Run", @("--run=$Run") }
    if (Test-Wanted $Cmdlet "$Verb $what") { Invoke-Program $Cmdlet Change (@('change', $Verb, '--yes') + $words) }
}

Update-TypeData -Force -TypeName LocalAgent.Change -MemberType ScriptProperty -MemberName Path -Value { $this.files | ForEach-Object { $_.path } }
Update-TypeData -Force -TypeName LocalAgent.Change -DefaultDisplayPropertySet id, status, created, Path
Update-TypeData -Force -TypeName LocalAgent.Workflow -DefaultDisplayPropertySet name, source, description

$completed = @(
    @('Get-LocalAgentChange', 'Id', 'change show'), @('Approve-LocalAgentChange', 'Id', 'change apply'),
    @('Deny-LocalAgentChange', 'Id', 'change reject'), @('Undo-LocalAgentChange', 'Id', 'change undo'),
    @('Redo-LocalAgentChange', 'Id', 'change redo'), @('Invoke-LocalAgentWorkflow', 'Name', 'workflow run'),
    @('Invoke-LocalAgent', 'Profile', 'run --profile'), @('Invoke-LocalAgent', 'Verify', 'run --verify'),
    @('Invoke-LocalAgent', 'Allow', 'run --allow'), @('Invoke-LocalAgentWorkflow', 'Allow', 'run --allow')
)
foreach ($row in $completed) {
    Register-ArgumentCompleter -CommandName $row[0] -ParameterName $row[1] -ScriptBlock {
        param($command, $parameter, $word, $ast, $given)
        $words = ($completed | Where-Object { $_[0] -eq $command -and $_[1] -eq $parameter } | ForEach-Object { $_[2] }) -split ' '
        if ($given['Project']) { $words = @('-C', $given['Project']) + $words }
        Get-LocalAgentCompletion ($words + $word.Trim('"', "'"))
    }
}

Export-ModuleMember -Function Invoke-LocalAgent, Stop-LocalAgent, Resume-LocalAgent, *-LocalAgentChange, *-LocalAgentWorkflow
