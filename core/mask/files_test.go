package mask

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

// In these files «» mark what must be hidden, and all else must stay.
var settingsFiles = map[string]string{
	"shop/settings.py": `SECRET_KEY = 'django-insecure-` + `'
DEBUG = True
DATABASES = {'default': {'ENGINE': 'django.db.backends.postgresql', 'USER': 'shop', 'PASSWORD': '«sunshine»', 'PORT': '5432'}}
EMAIL_HOST_PASSWORD = os.environ.get("EMAIL_HOST_PASSWORD", "«correct horse battery staple»")
OTHER_PASSWORD = os.environ["OTHER_PASSWORD"]
API_SECRET = config("API_SECRET", default="«blue-whale-singing»")
SIGNING_KEY: str = "«purple monkey dishwasher»"
JWT_SECRET = os.getenv("JWT", "«tiger-lily-meadow»")
SECRET_KEY_FALLBACKS = [
    "«old-lamp-green-door»",
]
AUTH_PASSWORD_VALIDATORS = [{'NAME': 'django.contrib.auth.password_validation.MinimumLengthValidator'}]
PASSWORD_RESET_TIMEOUT = 3600
SENSITIVE = ["password", "card_number"]
CSRF_COOKIE_NAME = "csrftoken"
`,
	"config.py":                     `app.config["SECRET_KEY"] = "«you-will-never-guess»"` + "\nMAIL_PASSWORD = os.environ.get('MAIL_PASSWORD') or '«letmein»'\n",
	"config/database.yml":           "default: &default\n  username: shop\n  password: «moon river» # ours\ntest:\n  password: <%= ENV['DB_PASSWORD'] %>\n  pool: 5\n",
	"config/initializers/devise.rb": "config.secret_key = '«quiet-forest-path»'\nconfig.password_length = 6..128\npassword: ENV.fetch(\"SMTP_PASSWORD\") { \"«rainy-day»\" }\n",
	"config/database.php":           "'password' => env('DB_PASSWORD', '«winter-is-coming»'),\n'password' => env('REDIS_PASSWORD'),\n'key' => env('APP_KEY'),\n'passwords' => 'users',\n",
	"wp-config.php":                 "define( 'DB_PASSWORD', '«tr0ub4dor&3»' );\ndefine('NONCE_SALT', '«a|K %x-)Q<2 ]v;P{9z`}8+Lw#e,1»');\ndefine('DB_HOST', 'localhost');\n",
	"src/main/resources/application-prod.properties": "spring.datasource.url=jdbc:mysql://db/shop?user=a&password=«opensesame»&ssl=true\r\n" +
		"spring.datasource.password=«my dog has fleas»\r\nspring.mail.password=${MAIL_PASSWORD}\r\nserver.ssl.key-store-password: ${STORE_PASS:«backdoor»}\r\n",
	"application.yml":             "spring:\n  datasource:\n    password: \"«Summer2031!»\"\n  redis: {password: «red-balloon», port: 6379}\njwt:\n  secret: |\n    «a long walk home»\n  ttl: 60\n",
	"appsettings.Production.json": `{"ConnectionStrings":{"Main":"Server=db;User Id=sa;Password=«Horse Staple 9»;Encrypt=true"},"Jwt":{"Secret":"«this is my signing phrase»"}}`,
	"Web.config": `<add name="Main" connectionString="Data Source=db; Pwd=«fish&amp;chips»" />` + "\n" +
		`<add key="SmtpPassword" value="«marmalade»" /><add key="PageSize" value="twenty" /><network password="«toast-rack»" />`,
	"docker-compose.yml": "environment:\n  - MYSQL_ROOT_PASSWORD=«somewordpress»\n  - \"REDIS_PASSWORD=«green-eggs»\"\n  - MYSQL_PASSWORD_FILE=/run/secrets/db\n" +
		"  POSTGRES_PASSWORD: postgres\n  ADMIN_PASSWORD: ${ADMIN_PASSWORD:-«hunter2»}\nsecrets:\n  - db_password\n",
	"k8s/deploy.yaml":       "env:\n- name: DB_PASSWORD\n  value: «little-teapot»\n- name: API_TOKEN\n  valueFrom:\n    secretKeyRef:\n      key: api-token\nid-token: write\n",
	"config/dev.exs":        "password: \"«elixir of life»\",\nlive_view: [signing_salt: \"«Xk29fLq0»\"]\n",
	"gradle.properties":     "org.gradle.jvmargs=-Xmx2g\nRELEASE_STORE_PASSWORD=«applepie»\nsigning.password=«pear tree»\n",
	"app/build.gradle":      "storePassword \"«banana-split»\"\nkeyPassword keystore['keyPassword']\nkeyAlias \"release\"\n",
	"conf/settings.xml":     "<server><username>deploy</username><password>«night owl»</password></server>",
	"pom.xml":               "<token>this.strict = true;</token><db.password>«maven-words»</db.password>",
	"redis.conf":            "# the password goes below\nrequirepass «foobared-twice»\nport 6379\n",
	"alembic.ini":           "sqlalchemy.url = postgresql://shop:«wild-goose»@db/shop\n",
	"messages.properties":   "login.password=Your password\n",
	"config/locales/de.yml": "password: Kennwort\n",
	"src/login.py":          "password = 'plain words'\n",
}

func TestSecretsInSettingsFilesAreHiddenAndNothingElse(t *testing.T) {
	for name, marked := range settingsFiles {
		marked = strings.Replace(marked, "'django-insecure-'", "'«django-insecure-"+djangoKey(rand.New(rand.NewPCG(1, 1)))+"»'", 1)
		var content, want strings.Builder
		for i, part := range strings.Split(strings.ReplaceAll(marked, "»", "«"), "«") {
			content.WriteString(part)
			if i%2 == 1 {
				part = placeholderFor(part)
			}
			want.WriteString(part)
		}
		m := New()
		if got := m.File(name, content.String()); got != want.String() {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, want.String())
		}
		checkProperties(t, m, content.String())
	}
}

func drawn(random *rand.Rand, alphabet string, length int) string {
	key := make([]byte, length)
	for i := range key {
		key[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(key)
}

func djangoKey(random *rand.Rand) string {
	return drawn(random, "abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)", 50)
}

func TestGeneratedKeysAreAlwaysHidden(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var printable []byte
	for c := byte('!'); c <= '~'; c++ {
		if c != '\'' {
			printable = append(printable, c)
		}
	}
	const alnum = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	for range 2000 {
		for _, c := range []struct{ file, format, key string }{
			{"settings.py", "SECRET_KEY = '%s'\n", djangoKey(random)},
			{"settings.py", "SECRET_KEY = \"%s\"\n", "django-insecure-" + djangoKey(random)},
			{"wp-config.php", "define('AUTH_KEY', '%s');\n", strings.NewReplacer(`\`, "x", `"`, "y").Replace(drawn(random, string(printable), 64))},
			{".env", "SESSION_SECRET=%s\n", drawn(random, alnum, 20)},
			{".env", "SESSION_SECRET=%s\n", drawn(random, alnum[:26], 20)},
			{".env", "SESSION_SECRET='%s'\n", drawn(random, string(printable), 20)},
			{".env", "SECRET_KEY=%s\n", djangoKey(random)},
			{".env", "ACME=%s\n", drawn(random, alnum, 24)},
		} {
			m := New()
			m.Learn(c.file, fmt.Sprintf(c.format, c.key))
			if got := m.Text("got " + c.key + " here"); got != "got "+placeholderFor(c.key)+" here" {
				t.Errorf("%s in %s gives %s", c.key, c.file, got)
			}
		}
	}
}

func TestValuesOfCredentialFilesAreHiddenWhereverTheyAppear(t *testing.T) {
	for _, c := range []struct{ file, content, hidden, kept string }{
		{".env", "DEBUG=true\nHOST=localhost\nNODE_ENV=development\nPORT=300000\nAPI_URL=https://api.example.com/v1/orders\nLOGS=/var/log/shop\n" +
			"MODEL=gpt-4o-mini-2024-07-18\nAPP_NAME=\"My Little Shop\"\nDB_USER=shopkeeper\nDB_PASSWORD=shopkeeper\nPGPASSWORD=postgres\n" +
			"TOKEN_TTL=86400000\nTLS_KEY=certs/server.key\nOWNER=anna.smith@example.com\nSECRET=${OTHER_SECRET}\nAWS_REGION=ap-southeast-2\n", "",
			"true|localhost|development|300000|https://api.example.com/v1/orders|/var/log/shop|gpt-4o-mini-2024-07-18|My Little Shop|shopkeeper|" +
				"postgres|86400000|certs/server.key|anna.smith@example.com|OTHER_SECRET|ap-southeast-2"},
		{"api/.env.local", "export A_PASSWORD=sunshine # mine\r\nB_TOKEN = 'two words'\r\nC_PASS: hunter2\n# OLD_SECRET=rusty-old-nail\n" +
			"D_SECRET=\"line one is here\nline two is here\"\nE_KEY=`back ticks`\nF_SECRET=\"a\\\"quote\\\\d\"\nPIN=481516\nLOGIN=Summer2031!\n",
			`sunshine|two words|hunter2|rusty-old-nail|line two is here|back ticks|a"quote\d|481516|Summer2031!`, "sunshiner|mine|14815162"},
		{".env", "DATABASE_URL=postgres://shop:p%40ss-word@db:5432/shop\nHOOK=https://hooks.example.com/services/T0/" + random[:24] +
			"\nDSN=Server=db;Password=sea shell;\nFEED=https://example.com/a?token=open-the-gate&page=2\n",
			"p%40ss-word|p@ss-word|" + random[:24] + "|sea shell|open-the-gate", "hooks.example.com|db:5432/shop"},
		{"secrets.json", `{"db":{"password":"caf\u00e9 au lait","host":"db.internal"},"tokens":["first-of-two","second-of-two"]}`,
			"café au lait|first-of-two|second-of-two", "db.internal"},
		{"secrets.yaml", "metadata:\n  name: shop-database-credentials\ndata:\n  password: " + base64.StdEncoding.EncodeToString([]byte("inner-beauty")) +
			"\n  token: >-\n    folded-secret\n  other_password: 'it''s mine'\n", "inner-beauty|folded-secret|it's mine", "shop-database-credentials"},
		{".streamlit/secrets.toml", "[db]\npassword = '''triple trouble'''\n", "triple trouble", ""},
		{".aws/credentials", "[default]\naws_secret_access_key = wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCY\n", "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCY", "default"},
		{".npmrc", "registry=https://npm.example.com/\n//npm.example.com/:_authToken=plain-old-token\n", "plain-old-token", "https://npm.example.com/"},
		{".netrc", "machine example.com login annasmith password net-of-words account x\n", "net-of-words", "example.com|annasmith"},
		{".pgpass", "db:5432:*:shop:colon\\:inside\n", "colon:inside", ""},
		{".git-credentials", "https://anna:git-words-here@example.com\n", "git-words-here", ""},
		{"config/master.key", "9f86d081884c7d65" + "9a2feaa0c55ad015\n", "9f86d081884c7d65" + "9a2feaa0c55ad015", ""},
		{"tls.pem", "-----BEGIN PRIVATE" + " KEY-----\n" + random + random + "\n-----END PRIVATE" + " KEY-----\n-----BEGIN CERTIFICATE-----\nA" +
			random[1:] + "\n-----END CERTIFICATE-----\n", random + random, "A" + random[1:]},
	} {
		m := New()
		m.Learn(c.file, c.content)
		for _, value := range strings.FieldsFunc(c.hidden, func(r rune) bool { return r == '|' }) {
			if got := m.Text("got <" + value + ">"); got != "got <"+placeholderFor(value)+">" {
				t.Errorf("%s: %q gives %q", c.file, value, got)
			}
		}
		if got := m.Text(c.kept); got != c.kept {
			t.Errorf("%s: ordinary values became %q", c.file, got)
		}
	}
}

func TestAValueIsHiddenAsAnAssertionPrintsIt(t *testing.T) {
	const value = `Zq7"x\w<é&'k 9/Lm`
	m := New(value, random)
	asJSON, _ := json.Marshal(value)
	for _, printed := range []string{
		strconv.Quote(value), strconv.Quote(strconv.Quote(value)), string(asJSON), `'Zq7"x\\w<é&\'k 9/Lm'`, `"Zq7\"x\\w<\u00e9&'k 9/Lm"`,
		url.QueryEscape(value), "Zq7&quot;x\\w&lt;é&amp;&#x27;k 9/Lm", base64.StdEncoding.EncodeToString([]byte(value)),
		"assert '" + random[:12] + "..." + random[23:] + "' == 'x'", random[:10] + "…",
	} {
		if got := m.Text(printed); strings.Contains(got, "Zq7") || strings.Contains(got, random[:6]) || strings.Contains(got, random[30:]) || got == printed {
			t.Errorf("%s gives %s", printed, got)
		}
	}
}

func TestAValueWithSpacesIsHiddenInAStream(t *testing.T) {
	m := New("correct horse é staple")
	m.Learn("settings.py", `PASSWORD = "a b c"`)
	const text = "a correct horse, a correct horse é staple; PASSWORD = \"a b c\" correct"
	stream, got := m.Stream(), ""
	for _, r := range text {
		got += stream.Write(string(r))
	}
	if got += stream.Flush(); got != m.Text(text) || strings.Count(got, "[secret:") != 2 {
		t.Errorf("got %q", got)
	}
}

// ledger is a Source that has only fingerprints.
type ledger struct{ stored []string }

func (l *ledger) Update(m *Masker, _ Depth) { m.Recognise(strings.Join(l.stored, "\n")) }

func (l *ledger) Store(fingerprints []string) error {
	l.stored = append(l.stored, fingerprints...)
	return nil
}

func TestAnotherMaskerRecognisesWhatWasMasked(t *testing.T) {
	shared := &ledger{stored: []string{"torn", strings.Repeat("f", 2*fingerprintBytes)}}
	first := New(random, "met in a text", "never met at all").WithSource(shared)
	first.Learn("settings.py", `PASSWORD = "sunshine"`)
	first.Refresh(Everywhere)
	first.Text("it is met in a text")
	const text = "x" + random + `; met in a text; PASSWORD = "sunshine"; sunshine`
	stored := len(shared.stored)
	later := New().WithSource(shared)
	if got := later.Text(text); got != first.Text(text) || strings.Count(got, "[secret:") != 3 {
		t.Errorf("got %q", got)
	}
	checkProperties(t, later, text)
	if later.Contains("never met at all") || !New().WithSource(shared).Reveals("?q="+random) || len(shared.stored) != stored {
		t.Errorf("the fingerprints are %q", shared.stored)
	}
}

func FuzzAnyFileCanBeLearntAndRestored(f *testing.F) {
	for _, content := range settingsFiles {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{".env", "secrets.json", "settings.py", "a.properties", "a.yml", ".netrc"} {
			m := New()
			m.Recognise(content)
			m.Learn(name, content)
			restored, err := m.Restore(m.Text(content), content)
			if err == nil && restored != content {
				t.Errorf("%s: %q was restored as %q", name, content, restored)
			}
		}
	})
}

func BenchmarkLearn(b *testing.B) {
	for name, unit := range map[string]string{"dotenv": "A_SECRET=" + random + "\n", "one line": "password=", "quotes": `a="\`, "lists": "key:\n "} {
		content := strings.Repeat(unit, 1<<18/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				New().Learn(".env", content)
			}
		})
	}
}
