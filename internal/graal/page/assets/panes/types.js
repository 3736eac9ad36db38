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

/**
 * @typedef {object} CallSite
 * @property {number} depth
 * @property {string} kind
 * @property {string} callee
 * @property {string[]} reasons
 * @property {{type: string, probability: number}[]} receivers
 * @property {string} source
 * @property {Property[]} details
 * @property {number[]} nodes
 * @property {number} [samples]
 * @property {number} [within]
 */

/** @typedef {{code: string, comment: string, node: number, samples?: number}} Instruction */
/** @typedef {{name: string, heading: string, instructions: Instruction[]}} MachineBlock */
/** @typedef {{path: string, lines: string[], refusal: string}} SourceFile */
/** @typedef {{file: number, number: number, frequency?: number, guess?: boolean, own: number[], inlined: number[], ownSamples?: number, inlinedSamples?: number}} SourceLine */

export {};
