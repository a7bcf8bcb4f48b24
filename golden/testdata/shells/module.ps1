. "$PSScriptRoot/check.ps1"

# As > saves it in Windows PowerShell.
localagent completion powershell --module | Out-File ../LocalAgent.psm1 -Encoding unicode
$module = Import-Module ../LocalAgent.psm1 -PassThru -WarningVariable unapproved
Check 'approved verbs' $unapproved ''
Check 'the cmdlets' $module.ExportedFunctions.Count 10

# What PowerShell 7 added to the language.
foreach ($path in '../LocalAgent.psm1', "$PSScriptRoot/../../../install.ps1") {
    $tokens = $null
    $null = [Management.Automation.Language.Parser]::ParseFile((Resolve-Path $path).Path, [ref] $tokens, [ref] $null)
    Check "newer syntax in $path" ($tokens | Where-Object { "$($_.Kind)" -match '^(Question|AndAnd|OrOr|Clean)' }) ''
}

$id = (localagent change propose a.txt --old one --new two --json | ConvertFrom-Json).result.id
$change = Get-LocalAgentChange -Status pending
Check 'a change' "$($change.Id) $($change.Path) $($change.Created.GetType().Name)" "$id a.txt DateTime"
Check 'a parameter completes' (Complete 'Approve-LocalAgentChange -Id ').ListItemText $id
Check 'the program completes' (Complete 'localagent workf').CompletionText workflow

$change | Approve-LocalAgentChange -WhatIf
function Outer { [CmdletBinding(SupportsShouldProcess)] param() Approve-LocalAgentChange $id -Confirm:$false }
Outer -WhatIf
$asked = try { Approve-LocalAgentChange $id } catch { $_.Exception.Message -match 'NonInteractive' }
Check 'applying asks first' $asked $true
Check 'nothing is applied yet' (Read-Text a.txt) "one`n"

Push-Location 'sub folder'
Check 'applying' (Approve-LocalAgentChange $id -Only ../a.txt -Confirm:$false).Status applied
Pop-Location
$null | Undo-LocalAgentChange -Confirm:$false -ErrorAction SilentlyContinue
Check 'applied, and not undone by an empty pipe' (Read-Text a.txt) "two`n"
Push-Location ..
Check 'undoing' (Undo-LocalAgentChange -Project project -Confirm:$false).Status undone
Pop-Location
Check 'undone' (Read-Text a.txt) "one`n"

$nothing = Get-LocalAgentChange ffffffff -ErrorAction SilentlyContinue -ErrorVariable failure
Check 'a failure' "$nothing|$LASTEXITCODE $($failure.FullyQualifiedErrorId) $($failure.CategoryInfo.Category)" '|1 not_found,Get-LocalAgentChange ObjectNotFound'
Check 'the preference of the caller' $(try { Get-LocalAgentChange ffffffff } catch { 'thrown' }) thrown

Invoke-LocalAgent 'never sent' -WhatIf
$run = Invoke-LocalAgent '--make it "three"' -Allow write -MaxSteps 5 -ReadOnly:$false
Check 'a run' "$LASTEXITCODE $($run.Answer) $(Read-Text a.txt)" ([regex]::Unescape('0 Fertig: \u5b8c\u4e86 three\n'))
$null = $run | Undo-LocalAgentChange -Confirm:$false
Check 'the run is undone' (Read-Text a.txt) "one`n"
Check 'a long piped task' (((' ' * 12000 + "$([char] 0xe9)" * 3), '"last" line' | Invoke-LocalAgent).Answer) Read.
Check 'piped text with a task' (("-$([char] 0xe9)", '', '+b' | Invoke-LocalAgent 'review this').Answer) Reviewed.
Set-Content ../schema.json '{"type": "object", "required": ["bugs"]}'
Check 'an answer as an object' (Invoke-LocalAgent 'count' -OutputSchema ../schema.json).output.bugs 2
Invoke-LocalAgent again -ErrorAction SilentlyContinue
Check 'a failing server' $LASTEXITCODE 4

$awkward = "$foreign `"quoted`" \`" `$x %PATH% C:\a b\"
Check 'workflows' (Get-LocalAgentWorkflow ship).Source project
$done = Invoke-LocalAgentWorkflow ship -Inputs @{ note = $awkward }
Check 'a workflow' "$($done.Steps.Id) $($done.Inputs.note)" "look $awkward"

# A host with no console, such as the ISE.
$other = [powershell]::Create().AddScript({ param($module, $folder) Import-Module $module; (Invoke-LocalAgentWorkflow ship -Project $folder).Steps.Id })
Check 'another host' "$($other.AddArgument($module.Path).AddArgument($PWD.Path).Invoke()) $($other.Streams.Error)" 'look '

Check 'redoing' (Redo-LocalAgentChange $id -Confirm:$false).Status applied
$id = (localagent change propose a.txt --old two --new four --json | ConvertFrom-Json).result.id
Check 'rejecting' ($id | Deny-LocalAgentChange).Status rejected

Stop-LocalAgent -WhatIf
Check 'not stopped' (Invoke-LocalAgentWorkflow ship -DryRun).Steps.Id look
$null = Stop-LocalAgent -Reason ''
Invoke-LocalAgentWorkflow ship -ErrorAction SilentlyContinue
Check 'stopped' $LASTEXITCODE 6
Resume-LocalAgent -Confirm:$false -ErrorAction SilentlyContinue
Check 'only a person releases the stop' $LASTEXITCODE 3
'All passed.'
