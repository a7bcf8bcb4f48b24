package reply

import "slices"

// toolAlias maps the folded names that models know from other agents. A shell
// is not among them: a command line is not the name of a command.
func toolAlias(folded string) (tool, command string) {
	switch folded {
	case "read", "view", "cat", "open", "viewfile", "openfile", "getfile",
		"fileread", "showfile", "readtextfile", "getfilecontent", "getfilecontents":
		return "read_file", ""
	case "ls", "list", "dir", "listdir", "listdirectory", "listfile", "readdir", "readdirectory":
		return "list_files", ""
	case "grep", "rg", "search", "searchfiles", "searchfile", "searchcode", "grepsearch", "findtext", "findinfiles":
		return "search_text", ""
	case "edit", "replace", "strreplace", "replaceinfile", "replacetext", "searchreplace", "searchandreplace", "fileedit", "modifyfile":
		return "edit_file", ""
	case "write", "create", "createfile", "writetofile", "savefile", "newfile", "filewrite":
		return "write_file", ""
	case "delete", "rm", "remove", "removefile":
		return "delete_file", ""
	case "move", "mv", "rename", "renamefile":
		return "move_file", ""
	case "diff":
		return "git_diff", ""
	case "checkpoint", "commit", "gitcommit":
		return "git_checkpoint", ""
	case "run", "command", "runcmd", "executecommand":
		return "run_command", ""
	case "test", "tests", "runtest", "runtests":
		return "run_command", "test"
	case "lint", "runlint", "runlinter":
		return "run_command", "lint"
	case "build", "runbuild":
		return "run_command", "build"
	case "typecheck", "runtypecheck":
		return "run_command", "typecheck"
	}
	return "", ""
}

func isBuiltIn(tool string) bool {
	return onlyReads(tool) || oneOf(tool, "edit_file", "write_file", "run_command", "delete_file", "move_file", "git_checkpoint")
}

func onlyReads(tool string) bool {
	return oneOf(tool, "list_files", "read_file", "search_text", "git_diff", "git_log", "git_blame")
}

// isAlias reports whether a folded key means the parameter of a built-in tool.
func isAlias(folded, param string) bool {
	switch param {
	case "path":
		return oneOf(folded, "filepath", "file", "filename", "targetfile", "relativepath", "absolutepath",
			"dir", "directory", "folder", "dirpath", "directorypath")
	case "start_line":
		return oneOf(folded, "start", "linestart", "fromline", "firstline", "offset")
	case "end_line":
		return oneOf(folded, "end", "lineend", "toline", "lastline")
	case "pattern":
		return oneOf(folded, "query", "regex", "regexp", "text", "search", "searchtext", "searchterm", "term", "keyword")
	case "old":
		return oneOf(folded, "oldstring", "oldstr", "oldtext", "oldcontent", "oldcode", "search", "find", "original")
	case "new":
		return oneOf(folded, "newstring", "newstr", "newtext", "newcontent", "newcode", "replace", "replacement", "replacewith")
	case "content":
		return oneOf(folded, "contents", "text", "filetext", "filecontent", "filecontents", "newcontent", "code", "data", "body")
	case "name":
		return oneOf(folded, "command", "cmd", "commandname", "script")
	case "filter":
		return oneOf(folded, "test", "testname", "testfile", "file", "path", "pattern", "target")
	case "folder":
		return oneOf(folded, "package", "dir", "directory", "cwd", "workdir", "workingdirectory")
	case "glob":
		return oneOf(folded, "include", "filepattern", "globpattern")
	case "from":
		return oneOf(folded, "source", "src", "sourcepath", "oldpath", "frompath", "oldname", "path")
	case "to":
		return oneOf(folded, "destination", "dest", "dst", "destinationpath", "newpath", "topath", "newname", "target")
	case "message":
		return oneOf(folded, "msg", "commitmessage")
	}
	return false
}

// changesMeaning reports whether dropping an argument that the tool lacks
// would make it do something other than what the model asked for.
func changesMeaning(tool, folded string, given value) bool {
	setting := fold(given.text)
	if onlyReads(tool) || given.kind == null {
		return false
	}
	if tool == "run_command" {
		// Anything else is meant to run less than the whole command.
		return setting != "" && !oneOf(folded, "reason", "description", "explanation", "thought") || len(given.members) > 0
	}
	switch folded {
	case "append", "prepend", "insert", "replaceall", "all", "global", "allowmultiple", "regex", "isregex", "useregex",
		"dryrun", "preview", "recursive", "amend", "base64":
		return !oneOf(setting, "false", "0")
	case "overwrite":
		return setting == "false"
	case "count", "occurrence", "occurrences", "expectedreplacements":
		return setting != "1"
	case "mode", "operation", "action", "command":
		return isBuiltIn(tool) && !oneOf(setting, "w", "write", "overwrite", "create", "replace", "strreplace", "edit", fold(tool))
	case "encoding":
		return !oneOf(setting, "utf8", "ascii", "text")
	case "insertline", "insertafter", "insertbefore", "position", "edits":
		return true
	}
	// These ask for part of a file to be replaced, and write_file replaces all of it.
	return tool == "write_file" && (oneOf(folded, "line", "linenumber", "startline", "endline", "old") ||
		isAlias(folded, "old") || isAlias(folded, "start_line") || isAlias(folded, "end_line"))
}

func oneOf(word string, options ...string) bool { return slices.Contains(options, word) }
