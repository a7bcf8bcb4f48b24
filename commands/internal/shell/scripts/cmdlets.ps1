#Requires -Version 5.1
# The LocalAgent module. Save it as LocalAgent\LocalAgent.psm1 in a folder of $env:PSModulePath.

function Invoke-LocalAgent {
    <#
    .SYNOPSIS
    Gives the agent a task, and returns its answer and receipt. Piped text comes with the task, or is the task.
    .EXAMPLE
    Invoke-LocalAgent 'make the failing test pass' -Allow write:src, command:test -Verify test
    #>
    [CmdletBinding(SupportsShouldProcess, PositionalBinding = $false)]
    param(
        [Parameter(Position = 0)] [string] $Task,
        [Parameter(ValueFromPipeline)] [psobject] $InputObject,
        [string[]] $Allow, [string[]] $File, [string] $Verify, [int] $Attempts, [string] $Profile, [string] $OutputSchema,
        [string] $Provider, [string] $BaseUrl, [string] $Model, [int] $MaxSteps, [string] $Timeout,
        [switch] $Sandbox, [switch] $ReadOnly, [switch] $Preview, [switch] $Todo, [switch] $Continue, [string] $Conversation, [string] $Project
    )
    begin { $items = [System.Collections.Generic.List[psobject]]::new() }
    process { if ($null -ne $InputObject) { $items.Add($InputObject) } }
    end {
        # Lines stay as they are. Other objects read as they would on the screen.
        $piped = if ($items | Where-Object { $_ -isnot [string] } | Select-Object -First 1) { $items | Out-String -Width 4096 } else { $items -join "`n" }
        $text = $Task
        if (-not $text) { $text, $piped = $piped, '' }
        if (-not (Test-Wanted $PSCmdlet "Give the agent the task: $text")) { return }
        $words = @('run') + @(ConvertTo-Flag $PSCmdlet Allow, File, Verify, Attempts, Profile, OutputSchema, Provider, BaseUrl, Model, MaxSteps, Timeout, Sandbox, ReadOnly, Preview, Todo, Continue, Conversation)
        # A command line on Windows holds 32,767 characters, and quoting may double a text.
        if ($text.Length -gt 12000 -or $text -eq '-') { Invoke-Program $PSCmdlet Run ($words + '-') -Text "$text`n`n$piped" }
        elseif ($piped) { Invoke-Program $PSCmdlet Run ($words + '--' + $text) -Text $piped }
        else { Invoke-Program $PSCmdlet Run ($words + '--no-stdin' + '--' + $text) }
    }
}

function Get-LocalAgentChange {
    <#
    .SYNOPSIS
    Lists the project's changes, or returns one with its diff.
    .EXAMPLE
    Get-LocalAgentChange -Status pending
    #>
    [CmdletBinding(PositionalBinding = $false)]
    param(
        [Parameter(Position = 0, ValueFromPipeline, ValueFromPipelineByPropertyName)] [ValidateNotNullOrEmpty()] [string] $Id,
        [string[]] $Status, [string] $Project
    )
    process {
        $changes = if ($Id) { Invoke-Program $PSCmdlet Change 'change', 'show', '--', $Id }
        else { Invoke-Program $PSCmdlet Change 'change', 'list' -List changes }
        $changes | Where-Object { $_ -and (-not $Status -or $_.status -in $Status) }
    }
}

function Approve-LocalAgentChange {
    <#
    .SYNOPSIS
    Applies a pending change. It shows the diff and asks, unless given -Confirm:$false.
    .EXAMPLE
    Get-LocalAgentChange -Status pending | Approve-LocalAgentChange
    #>
    [CmdletBinding(SupportsShouldProcess, ConfirmImpact = 'High', PositionalBinding = $false)]
    param(
        [Parameter(Mandatory, Position = 0, ValueFromPipeline, ValueFromPipelineByPropertyName)] [string] $Id,
        [string[]] $Only, [string] $Project
    )
    process {
        $change = Invoke-Program $PSCmdlet Change 'change', 'show', '--', $Id
        if (-not $change) { return }
        $detail = $change.PSObject.Properties | Where-Object { $_.Name -in 'diff', 'warnings' } | ForEach-Object { $_.Value }
        $paths = if ($Only) { $Only } else { $change.Path }
        if (Test-Wanted $PSCmdlet "Apply change $($change.id) to $($paths -join ', ')" (($detail -join "`n") + "`n")) {
            Invoke-Program $PSCmdlet Change (@('change', 'apply', '--yes', $change.id) + @(ConvertTo-Flag $PSCmdlet Only))
        }
    }
}

function Deny-LocalAgentChange {
    <#
    .SYNOPSIS
    Rejects a pending change.
    #>
    [CmdletBinding(SupportsShouldProcess, PositionalBinding = $false)]
    param([Parameter(Mandatory, Position = 0, ValueFromPipeline, ValueFromPipelineByPropertyName)] [string] $Id, [string] $Project)
    process {
        if (Test-Wanted $PSCmdlet "Reject change $Id") { Invoke-Program $PSCmdlet Change 'change', 'reject', '--yes', '--', $Id }
    }
}

function Undo-LocalAgentChange {
    <#
    .SYNOPSIS
    Takes back a change, every change of a run, or the most recent change.
    .EXAMPLE
    $run | Undo-LocalAgentChange -Confirm:$false
    #>
    [CmdletBinding(SupportsShouldProcess, ConfirmImpact = 'High', PositionalBinding = $false)]
    param(
        [Parameter(Position = 0, ValueFromPipelineByPropertyName)] [ValidateNotNullOrEmpty()] [string] $Id,
        [Parameter(ValueFromPipelineByPropertyName)] [ValidateNotNullOrEmpty()] [string] $Run, [string] $Project
    )
    process { Invoke-Reversal $PSCmdlet Undo $Id $Run }
}

function Redo-LocalAgentChange {
    <#
    .SYNOPSIS
    Makes an undone change, or run, again.
    #>
    [CmdletBinding(SupportsShouldProcess, ConfirmImpact = 'High', PositionalBinding = $false)]
    param(
        [Parameter(Position = 0, ValueFromPipelineByPropertyName)] [ValidateNotNullOrEmpty()] [string] $Id,
        [Parameter(ValueFromPipelineByPropertyName)] [ValidateNotNullOrEmpty()] [string] $Run, [string] $Project
    )
    process { Invoke-Reversal $PSCmdlet Redo $Id $Run }
}

function Get-LocalAgentWorkflow {
    <#
    .SYNOPSIS
    Lists the workflows, with their inputs.
    #>
    [CmdletBinding(PositionalBinding = $false)]
    param([Parameter(Position = 0)] [SupportsWildcards()] [string] $Name = '*', [string] $Project)
    Invoke-Program $PSCmdlet Workflow 'workflow', 'list' -List workflows | Where-Object { $_.name -like $Name }
}

function Invoke-LocalAgentWorkflow {
    <#
    .SYNOPSIS
    Runs a workflow, and returns the run with its steps. -DryRun returns the policy's decision on each.
    .EXAMPLE
    Invoke-LocalAgentWorkflow review-diff -Inputs @{ focus = 'security' }
    #>
    [CmdletBinding(SupportsShouldProcess, PositionalBinding = $false)]
    param(
        [Parameter(Mandatory, Position = 0)] [string] $Name, [Parameter(Position = 1)] [hashtable] $Inputs = @{},
        [string[]] $Allow, [string] $Provider, [string] $BaseUrl, [string] $Model, [switch] $DryRun, [string] $Project
    )
    if (-not (Test-Wanted $PSCmdlet "Run the workflow $Name")) { return }
    $words = @('workflow', 'run') + @(ConvertTo-Flag $PSCmdlet Allow, Provider, BaseUrl, Model, DryRun)
    $words += @($Inputs.GetEnumerator() | ForEach-Object { "--input=$($_.Key)=$($_.Value)" })
    Invoke-Program $PSCmdlet WorkflowRun ($words + '--' + $Name)
}

function Stop-LocalAgent {
    <#
    .SYNOPSIS
    Engages the emergency stop, for every run on this machine.
    #>
    [CmdletBinding(SupportsShouldProcess, ConfirmImpact = 'Low')]
    param([string] $Reason)
    if (Test-Wanted $PSCmdlet 'Engage the emergency stop') {
        Invoke-Program $PSCmdlet Stop (@('stop', 'engage') + @(ConvertTo-Flag $PSCmdlet Reason))
    }
}

function Resume-LocalAgent {
    <#
    .SYNOPSIS
    Releases the emergency stop. The program asks on the console, and no parameter answers for you.
    #>
    [CmdletBinding(SupportsShouldProcess)]
    param()
    if (Test-Wanted $PSCmdlet 'Release the emergency stop') { Invoke-Program $PSCmdlet Stop 'stop', 'release' }
}
