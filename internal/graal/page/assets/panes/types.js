// This module declares the types of the data that compiled.go and sources.go write.

/** @import { Property } from "page/types.js" */

/**
 * @typedef {object} Compiled
 * @property {MachineBlock[]} assembly
 * @property {string} noAssembly
 * @property {CallSite[]} sites
 * @property {string} sitesLack
 * @property {{reason: string, source: string, details: Property[], nodes: number[]}[]} failed
 */

/** @typedef {{name: string, heading: string, instructions: {code: string, comment: string}[]}} MachineBlock */
/** @typedef {{depth: number, kind: string, callee: string, source: string, details: Property[], nodes: number[]}} CallSite */
/** @typedef {{path: string, lines: string[], refusal: string}} SourceFile */
/** @typedef {{file: number, number: number, frequency?: number, guess?: boolean, own: number[], inlined: number[]}} SourceLine */

export {};
