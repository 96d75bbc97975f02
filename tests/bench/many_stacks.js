// Prints distinct folded stacks, shaped like a server's: a common trunk, then a walk down a call
// graph in which each method has a few callees and prefers its first. Usage: many_stacks.js COUNT

const METHODS = 8000;
const TRUNK = 4;
const WORDS = ['Cart', 'Order', 'Price', 'Stock', 'User', 'Session', 'Cache', 'Query', 'Row', 'Page', 'Json',
	'Http', 'Pool', 'Buffer', 'Stream', 'Index', 'Token', 'Filter', 'Route', 'Event'];

let seed = 1;
const random = bound => (seed = seed * 48271 % 0x7fffffff) % bound;
const word = () => WORDS[random(WORDS.length)];

const methods = Array.from({length: METHODS}, (_, id) => ({
	name: `com/${word().toLowerCase()}/${word()}${word()}.get${word()}${id}_[${random(3) ? 'j' : 'i'}]`,
	callees: id < TRUNK ? [id + 1] :
		Array.from({length: 2 + random(3)}, () => TRUNK + random(METHODS - TRUNK)),
}));

const counts = new Map();
while (counts.size < Number(process.argv[2])) {
	const path = [0];
	for (let depth = 10 + random(16); depth; depth--) {
		const {callees} = methods[path.at(-1)];
		path.push(callees[random(2) ? 0 : random(callees.length)]);
	}
	const key = String.fromCharCode(...path);
	counts.set(key, (counts.get(key) ?? 0) + 1);
}
const name = character => methods[character.charCodeAt(0)].name;
process.stdout.write([...counts].map(([key, count]) => `${[...key].map(name).join(';')} ${count}\n`).join(''));
