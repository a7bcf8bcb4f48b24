import { randomBytes } from "node:crypto";

/** The conversation's page. Its policy admits the one script and the one style sheet, and nothing else. */
export function page(script: string, style: string): string {
  const nonce = randomBytes(18).toString("base64");
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; base-uri 'none'; form-action 'none'`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" nonce="${nonce}" href="${attribute(style)}">
<title>Conversation</title>
</head>
<body>
<main id="scroller">
  <div id="entries" role="log" aria-label="Conversation"></div>
  <p id="welcome">Ask about this project, or describe a change. You see the diff before anything is written.
    <br><br>Name a file with @, or paste an image.</p>
</main>
<footer>
  <div id="banner" role="alert" hidden></div>
  <div id="progress" hidden>
    <span id="activity" role="status"></span>
    <button id="cancel" class="link" title="Cancel (Escape)">Cancel</button>
  </div>
  <ul id="mentions" role="listbox" aria-label="Files" hidden></ul>
  <div id="images"></div>
  <textarea id="task" rows="2" aria-label="Task" aria-autocomplete="list" aria-controls="mentions"></textarea>
  <label id="place" title="Send this with the task" hidden><input id="attach" type="checkbox" checked><span id="place-name"></span></label>
  <div id="controls">
    <button id="model" class="link" title="Choose a model"></button>
    <button id="sandbox" class="secondary" title="Do this in the background, in a sandbox (Ctrl+Enter)">In a sandbox</button>
    <button id="send" title="Send (Enter)">Send</button>
  </div>
</footer>
<script nonce="${nonce}" src="${attribute(script)}"></script>
</body>
</html>`;
}

function attribute(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll('"', "&quot;");
}
