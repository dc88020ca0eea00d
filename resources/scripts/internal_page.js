// Shared by the app's internal pages. Runs in an isolated world, and ignores synthetic events.
let app;
const sendEvent = (kind, details) => app.report(JSON.stringify({ kind, ...details }));
const addTrustedListener = (name, handler) => addEventListener(name, event => event.isTrusted && handler(event));
const setScheme = scheme => { document.documentElement.style.colorScheme = scheme; };
new QWebChannel(qt.webChannelTransport, channel => { app = channel.objects.app; sendEvent("ready"); });
