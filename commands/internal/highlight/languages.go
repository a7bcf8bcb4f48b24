package highlight

// language is what a lexer is built from. Its patterns are chroma's, and match within one line.
type language struct {
	// names are those of Markdown fences, with the endings of files.
	names    string
	keywords string
	// key is whatever else is shown as a keyword, such as a tag or the name of a setting.
	comment, strings, key string
	blocks                []block
	anyCase               bool
}

// block is a comment or a string that may span lines.
type block struct {
	open, close string
	isComment   bool
}

const (
	slashes = `//.*`
	hash    = `(?<!\S)#.*`

	double    = `"(\\.|[^"\\])*"`
	quotes    = double + `|'(\\.|[^'\\])*'`
	character = double + `|'(\\[^']+|\\'|[^'\\])'`
	// literal is for languages in which a backslash means nothing between single quotes.
	literal = double + `|(?<!\w)'[^']*'`

	cKeywords = `auto bool break case char const continue default do double else enum extern false float for goto if inline int long
		NULL return short signed sizeof static struct switch true typedef union unsigned void volatile while `
	classKeywords = `abstract break case catch class continue default do else enum false finally for if interface new null private
		protected public return static switch this throw true try void while `
)

var (
	starComment  = block{"/*", "*/", true}
	tripleQuotes = block{`"""`, `"""`, false}
	backquotes   = block{"`", "`", false}
)

var languages = []language{
	{
		names: "go golang", comment: slashes, strings: character, blocks: []block{starComment, backquotes},
		keywords: `break case chan const continue default defer else fallthrough false for func go goto if import interface iota map
			nil package range return select struct switch true type var`,
	},
	{
		names: "python py pyi python3", comment: `#.*`, strings: quotes, blocks: []block{tripleQuotes, {"'''", "'''", false}},
		keywords: `and as assert async await break class continue def del elif else except False finally for from global if import in
			is lambda None nonlocal not or pass raise return True try while with yield`,
	},
	{
		names: "javascript js jsx mjs cjs typescript ts tsx mts cts vue svelte", comment: `(?<![\\:])//.*`, strings: quotes,
		blocks: []block{starComment, backquotes},
		keywords: classKeywords + `as async await const declare delete export extends from function implements import in instanceof
			keyof let of readonly super type typeof undefined var yield`,
	},
	{
		names: "java groovy gradle dart", comment: slashes, strings: quotes, blocks: []block{starComment, tripleQuotes},
		keywords: classKeywords + `assert boolean byte char def double extends final float implements import instanceof int long
			package record short super synchronized throws var volatile`,
	},
	{
		names: "csharp cs c#", comment: slashes, strings: `@"(""|[^"])*"|` + character, blocks: []block{starComment, tripleQuotes},
		keywords: classKeywords + `as async await base bool byte char const decimal double float foreach get in init int internal is
			lock long namespace object out override partial readonly record ref sealed set string struct typeof using var virtual yield`,
	},
	{
		names: "kotlin kt kts scala", comment: slashes, strings: character, blocks: []block{starComment, tripleQuotes},
		keywords: classKeywords + `as companion def extends fun import in internal is match object override package sealed super
			suspend trait val var when`,
	},
	{
		names: "swift", comment: slashes, strings: double, blocks: []block{starComment, tripleQuotes},
		keywords: classKeywords + `as async await defer extension func guard import in init let nil override protocol self struct throws var`,
	},
	{
		names: "c h cpp c++ cc cxx hpp hh", comment: slashes, strings: character, key: `#\s*[a-z]+`, blocks: []block{starComment},
		keywords: cKeywords + `catch class constexpr delete explicit namespace new noexcept nullptr operator override private protected
			public template this throw try typename using virtual`,
	},
	{
		names: "rust rs", comment: slashes, strings: character, blocks: []block{starComment},
		keywords: `as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod move mut
			pub ref return self Self static struct super trait true type unsafe use where while`,
	},
	{
		names: "ruby rb gemfile rakefile", comment: hash, strings: quotes,
		keywords: `and begin break case class def do else elsif end ensure false for if in module next nil not or raise require rescue
			return self super then true unless until when while yield`,
	},
	{
		names: "php", comment: slashes + "|" + hash, strings: quotes, blocks: []block{starComment},
		keywords: classKeywords + `as const echo elseif extends final fn foreach function implements match namespace trait use`,
	},
	{
		names: "lua", comment: `--.*`, strings: quotes, blocks: []block{{"--[[", "]]", true}, {"[[", "]]", false}},
		keywords: `and break do else elseif end false for function goto if in local nil not or repeat return then true until while`,
	},
	{
		names: "sh bash zsh shell", comment: hash, strings: literal,
		keywords: `case do done elif else esac exit export fi for function if in local readonly return then until while`,
	},
	{
		names: "powershell pwsh ps1 psm1 psd1", comment: hash, strings: "\"(`.|[^\"`])*\"|'[^']*'", anyCase: true,
		blocks: []block{{"<#", "#>", true}, {`@"`, `"@`, false}, {"@'", "'@", false}},
		keywords: `begin break catch class continue do else elseif end enum exit filter finally for foreach function if in param
			process return switch throw trap try until using while`,
	},
	{
		names: "bat cmd batch", comment: `(?<=^[\s@]*)(rem\b|::).*`, strings: `"[^"]*"`, anyCase: true,
		keywords: `call defined do echo else endlocal errorlevel exist exit for goto if in not set setlocal`,
	},
	{
		names: "sql", comment: `--.*`, strings: `'[^']*'`, blocks: []block{starComment}, anyCase: true,
		keywords: `alter and as by case create delete distinct drop else end exists foreign from group having in index inner insert into
			is join key left like limit not null on or order primary references select set table then union update values when where with`,
	},
	{names: "json jsonc jsonl json5", comment: slashes, key: double + `(?=\s*:)`, strings: double, blocks: []block{starComment}},
	{names: "yaml yml", comment: hash, key: `(?<=^[\s-]*)\w[\w./-]*(?=:(\s|$))`, strings: literal},
	{names: "toml", comment: `#.*`, key: `^\[.*\]`, strings: literal, blocks: []block{tripleQuotes, {"'''", "'''", false}}},
	{names: "ini cfg properties editorconfig", comment: `(?<=^\s*)[#;].*`, key: `^\[.*\]`},
	{
		names: "html htm xml svg xaml csproj props targets", key: `</?[\w:.-]+|/?>`, strings: `(?<==)("[^"]*"|'[^']*')`,
		blocks: []block{{"<!--", "-->", true}},
	},
	{names: "css scss less", key: `@[\w-]+|\b[\w-]+(?=:\s)`, strings: quotes, blocks: []block{starComment}},
	{names: "makefile make mk", comment: hash, key: `^[\w./%-]+(?=:(?!=))`, strings: literal},
	{names: "dockerfile docker containerfile", comment: hash, key: `^[A-Z]+\b`, strings: literal},
	{names: "cmake", comment: hash, key: `\w+(?=\s*\()`, strings: double},
}
