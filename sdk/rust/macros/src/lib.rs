//! The macros of `salt-sdk`, which documents them. They only gather names, doc comments and
//! defaults; binding arguments is ordinary code in that crate.

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Error, Expr, FnArg, Ident, ItemFn, ItemStruct, Lit, LitStr, Meta, Pat, Path, Result,
    ReturnType, Token, Type,
};

#[proc_macro_attribute]
pub fn function(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded =
        syn::parse::<syn::parse::Nothing>(options).and_then(|_| expand_function(syn::parse(item)?));
    expanded.unwrap_or_else(Error::into_compile_error).into()
}

#[proc_macro_derive(Arguments, attributes(default))]
pub fn arguments(item: TokenStream) -> TokenStream {
    syn::parse(item).and_then(expand_arguments).unwrap_or_else(Error::into_compile_error).into()
}

/// Turns `hello, checks::is_true as "true"` into a table of names and functions.
#[proc_macro]
pub fn function_table(input: TokenStream) -> TokenStream {
    let exports =
        syn::parse_macro_input!(input with Punctuated::<Export, Token![,]>::parse_terminated);
    let rows = exports.into_iter().map(|Export { mut path, alias }| {
        let last = path.segments.last_mut().expect("a path has a segment");
        let name = alias.map_or_else(|| last.ident.unraw().to_string(), |alias| alias.value());
        last.ident = companion(&last.ident);
        quote!((#name, #path))
    });
    quote!(&[#(#rows),*]).into()
}

struct Export {
    path: Path,
    alias: Option<LitStr>,
}

impl Parse for Export {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let path = input.parse()?;
        let alias = input.parse::<Option<Token![as]>>()?.map(|_| input.parse()).transpose()?;
        Ok(Self { path, alias })
    }
}

/// The constant that describes a function, beside it.
fn companion(function: &Ident) -> Ident {
    format_ident!("__salt_function_{}", function.unraw(), span = function.span())
}

fn doc_text(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => match &doc.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        },
        _ => None,
    });
    let lines: Vec<_> =
        lines.map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned()).collect();
    lines.join("\n").trim().to_owned()
}

/// The code that describes one parameter, and the code that takes its value.
fn parameter(name: &Ident, kind: &Type, attributes: &[Attribute]) -> Result<(Tokens, Tokens)> {
    // A leading underscore marks a parameter that is accepted and not used; `__id__` is a real name.
    let name = name.unraw().to_string();
    let name = name.strip_prefix('_').filter(|rest| !rest.starts_with('_')).unwrap_or(&name);
    let doc = doc_text(attributes);
    let default = match attributes.iter().find(|attribute| attribute.path().is_ident("default")) {
        Some(attribute) => {
            let value: Expr = attribute.parse_args()?;
            quote!(Some(|| ::salt::Value::from(#value)))
        }
        None => quote!(None),
    };
    let declared = quote!(&::salt::binding::Declared { name: #name, doc: #doc, default: #default });
    let parameter = quote!(<#kind as ::salt::binding::Parameter>);
    Ok((
        quote!(#parameter::describe(#declared, parameters);),
        quote!(#parameter::take(#declared, given)?),
    ))
}

fn expand_function(mut function: ItemFn) -> Result<Tokens> {
    let (mut descriptions, mut values) = (Vec::new(), Vec::new());
    let mut driver = None;
    for (index, input) in function.sig.inputs.iter_mut().enumerate() {
        let FnArg::Typed(input) = input else {
            return Err(Error::new_spanned(input, "a module's function takes no `self`"));
        };
        let Pat::Ident(name) = &*input.pat else {
            return Err(Error::new_spanned(&input.pat, "give this parameter a plain name"));
        };
        if let (0, Type::Reference(reference)) = (index, &*input.ty) {
            driver = Some(reference.elem.clone());
        } else {
            let (description, value) = parameter(&name.ident, &input.ty, &input.attrs)?;
            descriptions.push(description);
            values.push(value);
        }
        input.attrs.retain(|attribute| {
            !attribute.path().is_ident("doc") && !attribute.path().is_ident("default")
        });
    }
    let (name, visibility, doc) = (&function.sig.ident, &function.vis, doc_text(&function.attrs));
    let constant = companion(name);
    let variables: Vec<_> =
        (0..values.len()).map(|index| format_ident!("argument_{index}")).collect();
    let (output, unwrap) = match &function.sig.output {
        ReturnType::Default => (quote!(()), quote!()),
        ReturnType::Type(_, output) if is_result(output) => {
            (quote!(<#output as ::salt::binding::Fallible>::Success), quote!(?))
        }
        ReturnType::Type(_, output) => (quote!(#output), quote!()),
    };
    let call = match driver {
        Some(driver) => {
            quote!(::salt::driver::with(|driver: &mut #driver| self::#name(driver, #(#variables),*))?)
        }
        None => quote!(self::#name(#(#variables),*)),
    };
    Ok(quote! {
        #[allow(clippy::too_many_arguments)]
        #function

        #[doc(hidden)]
        #[allow(non_upper_case_globals, unused_variables)]
        #visibility const #constant: ::salt::binding::Function<<#output as ::salt::binding::Answer>::Sent> = ::salt::binding::Function {
            doc: #doc,
            describe: |parameters| { #(#descriptions)* },
            run: |given| {
                #(let #variables = #values;)*
                given.finish()?;
                Ok(::salt::binding::Answer::into_sent(#call #unwrap))
            },
        };
    })
}

/// Goes by the name, since no trait can cover both every `Into<Value>` and `Result`.
fn is_result(kind: &Type) -> bool {
    matches!(kind, Type::Path(kind) if kind.path.segments.last().is_some_and(|last| last.ident == "Result"))
}

fn expand_arguments(item: ItemStruct) -> Result<Tokens> {
    let (mut descriptions, mut fields) = (Vec::new(), Vec::new());
    for field in &item.fields {
        let name = field
            .ident
            .as_ref()
            .ok_or_else(|| Error::new_spanned(field, "give this field a name"))?;
        let (description, value) = parameter(name, &field.ty, &field.attrs)?;
        descriptions.push(description);
        fields.push(quote!(#name: #value));
    }
    let name = &item.ident;
    Ok(quote! {
        impl ::salt::binding::Parameter for #name {
            fn describe(_: &::salt::binding::Declared, parameters: &mut ::salt::binding::Descriptions) {
                #(#descriptions)*
            }

            fn take(_: &::salt::binding::Declared, given: &mut ::salt::binding::Given) -> ::salt::Result<Self> {
                Ok(Self { #(#fields),* })
            }
        }
    })
}
