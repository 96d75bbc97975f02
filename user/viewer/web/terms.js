// Filters on labels, as --where spells them: KEY=VALUE, KEY!=VALUE or KEY=~REGEX.

/** @param {string} term */
export function parseTerm(term) {
	const [, key = term, operator = '', value = ''] = /^([^!=]*)(!=|=~|=)(.*)$/s.exec(term) ?? [];
	return {key, operator, value};
}

/** What a user typed, without the spaces around its parts. @param {string} text */
export function tidyTerm(text) {
	const {key, operator, value} = parseTerm(text);
	return operator === '=' ? termFor(key.trim(), value.trim()) : `${key.trim()}${operator}${value.trim()}`;
}

/**
 * The filter for any of these values. "=~" starts a regular expression, so a value that starts with
 * a tilde is written as one.
 * @param {string} key @param {string[]} values
 */
export function termFor(key, ...values) {
	if (values.length === 1 && !values[0].startsWith('~'))
		return `${key}=${values[0]}`;
	return `${key}=~${values.map(value => `^${value.replace(/[\\.[()*+?{|^$]/g, '\\$&')}$`).join('|')}`;
}

/** @param {string} value @param {string} term on its label */
function excludes(value, term) {
	const other = parseTerm(term);
	try {
		return other.operator === '=~' ? !new RegExp(other.value).test(value) : (other.value === value) !== (other.operator === '=');
	} catch {
		return false;
	}
}

/** Says which two filters no sample can meet together, or gives "". @param {string[]} terms */
export function explainContradiction(terms) {
	for (const term of terms) {
		const {key, operator, value} = parseTerm(term);
		const other = operator === '=' && terms.find(each => parseTerm(each).key === key && excludes(value, each));
		if (!other)
			continue;
		const both = parseTerm(other).operator === '=' && termFor(key, value, parseTerm(other).value);
		return `All filters must hold, and ${term} contradicts ${other}. Undo one of them${both ? `, or write ${both} for both` : ''}.`;
	}
	return '';
}
