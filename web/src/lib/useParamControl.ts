import { useUrlParams } from "./location";

/** Gives a function that ties a field to one of the URL's parameters, as in <FilterInput {...bind("user")} />. */
export function useParamControl() {
  const [params, setParams] = useUrlParams();
  return (name: string) => ({
    value: params.getAll(name).join(","),
    onChange: (value: string) => setParams({ [name]: value }),
  });
}
