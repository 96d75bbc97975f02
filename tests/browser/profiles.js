// Builds profiles whose answers are known by construction, and the files that Smolder makes of
// them.

import {execFileSync} from 'node:child_process';
import {mkdtempSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {compareProfiles, decodeProfile} from '../../user/viewer/model/profile.js';

export const BUILD = process.env.BUILD ?? new URL('../../build', import.meta.url).pathname;
export const SMOLDER = join(BUILD, 'smolder');

const scratch = mkdtempSync(join(tmpdir(), 'smolder-browser-'));
process.on('exit', () => rmSync(scratch, {recursive: true}));
let files = 0;

export function scratchPath(extension) {
	return join(scratch, `${++files}.${extension}`);
}

// `rows` are as make_pprof.c reads them.
export function pprof(rows) {
	const path = scratchPath('pprof');
	const input = rows.map(row => `${row.join('\t')}\n`).join('');
	writeFileSync(path, execFileSync(join(BUILD, 'make-pprof'), {input}));
	return path;
}

// Runs a command, and returns the URL of the file that it writes.
export function output(extension, ...command) {
	const path = scratchPath(extension);
	execFileSync(SMOLDER, [...command, '-f', path], {stdio: 'pipe'});
	return `file://${path}`;
}

// Returns the profile that is embedded in the text of an HTML or SVG file, as the viewer reads it.
export async function embedded(text) {
	const [first, second] = await Promise.all([...text.matchAll(/class="profile-data" type="application\/gzip">([^<]*)/g)]
		.map(([, data]) => decodeProfile(new Blob([Buffer.from(data, 'base64')]))));
	return second ? compareProfiles(first, second) : first;
}

export function sumFolded(text) {
	return text.split('\n').reduce((sum, line) => sum + Number(line.split(' ').pop()), 0);
}

// A seeded source of whole numbers below a bound.
export function randomNumbers(seed) {
	return bound => (seed = seed * 48271 % 0x7fffffff) % bound;
}

const RUN = 'java/lang/Thread.run|interpreted';

export function cpu(startMs, count, thread, stack) {
	return ['cpu', startMs, count, 10 * count, `thread=${thread},tid=${thread.length}`, stack];
}

// From the left: [truncated] 5%, Cart.total 50%, Page.render 30%, Tree.walk 15%.
export const SHOP = pprof([
	cpu(1000, 300, 'worker-1', `${RUN};com/shop/Cart.total;com/shop/Tax.rate|inlined`),
	cpu(1000, 150, 'worker-1', `${RUN};com/shop/Cart.total`),
	cpu(1000, 50, 'worker-1', `${RUN};com/shop/Cart.total|c1`),
	cpu(7000, 100, 'worker-2', `${RUN};com/shop/Page.render;com/shop/Tax.rate|inlined`),
	cpu(7000, 200, 'worker-2', `${RUN};com/shop/Page.render;write|native;vfs_write|kernel`),
	cpu(7000, 150, 'batch', `${RUN};com/shop/Tree.walk;com/shop/Tree.walk;com/shop/Tree.walk`),
	cpu(7000, 50, 'batch', '[truncated]|marker;com/shop/Deep.leaf'),
	['wall', 0, 1, 6000, 'thread=worker-1,state=net', `${RUN};com/shop/Db.query`],
	['wall', 8000, 1, 2000, 'thread=worker-2,state=monitor', `${RUN};com/shop/Cart.add`],
	['wall', 0, 1, 10000, 'thread=worker-3,state=park,idle=true', `${RUN};com/shop/Pool.take`],
]);

// In shares, Cart.total grows from 20% to 50%, Old.gone (30%) becomes Young.born (10%), and
// Page.render falls from 50% to 40%, though its time grows.
export const BEFORE = pprof([
	cpu(0, 200, 'main', `${RUN};com/shop/Cart.total`),
	cpu(0, 300, 'main', `${RUN};com/shop/Old.gone`),
	cpu(0, 500, 'main', `${RUN};com/shop/Page.render`),
]);
export const AFTER = pprof([
	cpu(0, 1000, 'main', `${RUN};com/shop/Cart.total`),
	cpu(0, 800, 'main', `${RUN};com/shop/Page.render`),
	cpu(0, 200, 'main', `${RUN};com/shop/Young.born`),
]);

// In the order in which they are drawn.
export const HOSTILE_NAMES = ['"\'&amp]]>', '</script><script>alert(1)</script>',
	'<img src=x onerror=alert(1)>', '__proto__'];
export const HOSTILE = pprof(HOSTILE_NAMES.map(name => cpu(0, 10, name, `${name};\u001b[2J\uffff`)));

export const TOMCAT = ['clone3|native|0|libc.so.6', 'call_stub|stub', 'java/lang/Thread.run',
	...Array.from({length: 60}, (_, i) => `org/apache/catalina/Valve${i}.invoke`)].join(';');
const READ = 'java/net/Socket.read;sun/nio/ch/Net.read;read|native|0|libc.so.6;__schedule|kernel';

// Forty requests from `startMs` on, of which every tenth waits for 200 ms instead of 10 ms for one peer.
export function requestRows(startMs) {
	return Array.from({length: 40}, (_, i) => {
		const [at, ms] = [startMs + 240 * i, i % 10 === 5 ? 200 + i : 10];
		const labels = `pid=7,process=shop,thread=exec-${i % 2},endpoint=GET /order,request=r${at}`;
		return [['request', at, 0, ms, labels, ''],
			['wall', at, 1, ms, `${labels},state=net,peer=db-${ms > 10 ? 2 : 1}:5432`, `${TOMCAT};shop/Db.query|c2|31|Db.java;${READ}`]];
	}).flat();
}
